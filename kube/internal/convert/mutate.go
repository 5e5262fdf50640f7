package convert

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
)

type mutatingSpec struct {
	FailurePolicy          string             `json:"failurePolicy"`
	Evaluation             mutatingEvaluation `json:"evaluation,omitzero"`
	WebhookConfiguration   webhookSettings    `json:"webhookConfiguration,omitzero"`
	Autogen                *autogen           `json:"autogen,omitempty"`
	MatchConstraints       constraints        `json:"matchConstraints"`
	MatchConditions        []match.Expression `json:"matchConditions,omitempty"`
	TargetMatchConstraints *targetConstraints `json:"targetMatchConstraints,omitempty"`
	TargetMatchConditions  []match.Expression `json:"targetMatchConditions,omitempty"`
	Variables              []match.Expression `json:"variables,omitempty"`
	Mutations              []jsonPatching     `json:"mutations"`
}

type mutatingEvaluation struct {
	Admission *toggle `json:"admission,omitempty"`
	// Background is off, as no scan reports on an old mutate rule.
	Background             *toggle `json:"background,omitempty"`
	MutateExisting         *toggle `json:"mutateExisting,omitempty"`
	SkipBackgroundRequests *bool   `json:"skipBackgroundRequests,omitempty"`
}

type jsonPatching struct {
	PatchType string `json:"patchType"`
	JSONPatch struct {
		Expression string `json:"expression"`
	} `json:"jsonPatch"`
}

// These bound the work of comparing each patch, or each field, with those before it.
const mostPatches, mostFields = 100, 400

// mutateConversion is that of a mutate rule.
type mutateConversion struct {
	*ruleConversion
	oldMutateRule
}

func (r *ruleConversion) mutating() []part {
	r.needsKind(release.LacksMutatingPolicy, r.old.Ref)
	if r.confined {
		r.needs(release.LacksNamespacedMutating, r.release)
	}
	rule, err := r.old.mutateRule(r.index)
	m := mutateConversion{ruleConversion: r, oldMutateRule: rule}
	switch {
	case err != nil:
		r.unsupported("a mutate rule whose fields have the wrong types")
	case r.old.mutatePosition(r.index) > lastPosition:
		r.unsupported("more than %d mutate rules in one policy", lastPosition)
	case len(rule.Mutate.Targets)+len(rule.Mutate.leaves()) > mostPatches:
		r.unsupported("a rule with more than %d targets and entries of a foreach", mostPatches)
	case len(rule.Mutate.writes()) > mostFields:
		r.unsupported("a rule that writes more than %d fields", mostFields)
	case len(rule.Mutate.Targets) > 0:
		return m.mutatingExisting()
	case !r.old.Admission:
		r.unsupported("a mutate rule with admission: false, which does nothing, and which a MutatingPolicy cannot have")
	default:
		r.errorsPass = r.ignoresErrors()
		r.findReach(m.patches, m.mayPatchDebug)
	}
	if r.obstacle != "" {
		return nil
	}
	m.mindOtherMutations()
	m.mindAutogen()
	m.mindDuplicates()
	return []part{{kind: "MutatingPolicy", name: m.name(), spec: plan.Value(m.atAdmission())}}
}

func (m mutateConversion) name(more ...string) string {
	position := m.old.mutatePosition(m.index)
	if position == 0 {
		return m.successorName(more...)
	}
	if m.old.Namespace != "" && m.release.May(release.OwnWebhookNamesCollide) {
		more = append([]string{m.old.Namespace}, more...)
	}
	return orderedName(m.old.Name, position, m.rule.Name, more...)
}

func (m mutateConversion) namesOperation(operation string) bool {
	return slices.ContainsFunc(m.rule.Match.Terms(), func(term match.Term) bool {
		return slices.Contains(term.Resources.Operations, operation)
	})
}

// patches follows the old webhook, which has CREATE and UPDATE unless the match names others.
func (m mutateConversion) patches(trial builder) bool {
	switch operation := trial.operations[0]; {
	case operation == match.Delete && m.namesOperation(operation) && trial.conditions(m.rule.Preconditions).no != c.True:
		m.differs("It names DELETE, which has no object to change. Kyverno may refuse such a request, and the new policy lets it pass.")
		return false
	case operation == match.Delete, operation == match.Connect && !m.namesOperation(operation):
		return false
	}
	return trial.conditions(m.rule.Preconditions).no != c.True
}

// mayPatchDebug reports whether the rule bears on kubectl debug, of whose object the API server keeps only the ephemeral containers.
func (m mutateConversion) mayPatchDebug(debugged target) bool {
	if slices.ContainsFunc(m.Mutate.writes(), func(w fieldWrite) bool { return w.overlaps([]string{"spec", "ephemeralContainers"}) }) {
		return true
	}
	if m.ignoresErrors() || !hasVariable(string(m.written)) && len(m.Mutate.Foreach) == 0 && m.Mutate.PatchStrategicMerge != nil {
		return false
	}
	trial := m.scratch().focused(reach{target: debugged, operations: debugged.operations()})
	trial.controllers = nil
	mutator := trial.mutatorOfRequest()
	mayFail := func(s stage) bool {
		_, errorFree := mutator.edits(s)
		return errorFree != c.True || s.PatchStrategicMerge == nil
	}
	return !trial.conditions(m.rule.Preconditions).total() || slices.ContainsFunc(mutator.stagesOf(m.patch("request.object")), mayFail)
}

// specFor has all but what the policy does.
func (m mutateConversion) specFor(s scope) mutatingSpec {
	spec := mutatingSpec{
		FailurePolicy:    m.old.FailurePolicy,
		MatchConstraints: constraints{NamespaceSelector: m.selector, ResourceRules: resourceRules(m.reached, ofRule)},
		MatchConditions:  s.conditions,
	}
	if slices.ContainsFunc(m.targets, target.isPod) {
		spec.Autogen = &autogen{}
		spec.Autogen.PodControllers.Controllers = []string{}
	}
	if m.release.May(release.AlwaysScansMutations) {
		m.note("Reports may list objects that the new policy would change: %s.", m.release.Says(release.AlwaysScansMutations))
	} else {
		spec.Evaluation.Background = &toggle{}
	}
	spec.WebhookConfiguration = m.chooseWebhook(spec.MatchConditions)
	// Policies that share a webhook run in random order.
	if m.old.mutatePosition(m.index) > 0 && len(m.Mutate.Targets) == 0 {
		m.needs(release.OwnWebhookLacksSelectors, m.release)
		spec.WebhookConfiguration.TimeoutSeconds = cmp.Or(spec.WebhookConfiguration.TimeoutSeconds, new(defaultTimeout))
	}
	return spec
}

func (m mutateConversion) atAdmission() mutatingSpec {
	s := m.scopeFor("", c.True)
	preconditions := m.rule.Preconditions
	if holds := m.asMatchCondition(preconditions); holds != nil {
		s.addCondition("preconditions", holds)
		preconditions = match.Comparisons{}
	}
	spec := m.specFor(s)
	if m.release.May(release.MutationsSkipBackground) {
		m.differs("The old rule also changes generated objects, and %s.", m.release.Says(release.MutationsSkipBackground))
	} else {
		spec.Evaluation.SkipBackgroundRequests = new(false)
	}
	work := sequence{mutateConversion: m, inScope: c.And(s.inValidation...), preconditions: preconditions, patch: m.patch("request.object")}
	spec.Variables, spec.Mutations = work.mutations(m.builder, builder.mutatorOfRequest)
	m.compileMutating(spec)
	return spec
}

// asMatchCondition lets the API server test preconditions, so that it spares Kyverno the requests that fail them. It is nil if it cannot.
func (m mutateConversion) asMatchCondition(preconditions match.Comparisons) *c.Expr {
	trial := m.scratch()
	trial.variables = nil
	applies := trial.conditions(preconditions)
	repeatsTemplate := len(m.controllers) > 0 && applies.yes.Count(celObject)+applies.yes.Count(celOldObject) > 0
	if !applies.total() || callsOut(applies.yes) || overCostLimit(applies.yes) || repeatsTemplate ||
		m.release.May(release.OwnWebhookLacksSelectors) {
		return nil
	}
	return asCondition(m.conditions(preconditions).yes)
}

// patch is the rule's, with each {{ @ }} as the field of an object in whose place it stands.
func (m mutateConversion) patch(object string) oldPatch {
	patch := m.Mutate.oldPatch
	patch.PatchStrategicMerge = withOwnFields(patch.PatchStrategicMerge, object)
	return patch
}

// decoded is a field of the rule as the policy has it.
func (m mutateConversion) decoded(pointer string) (written any) {
	_ = json.Unmarshal(plan.Lookup(m.written, pointer), &written)
	return written
}

func (m mutateConversion) compileMutating(spec mutatingSpec) {
	if m.obstacle != "" {
		return
	}
	k := compiler{remarks: m.remarks, release: m.release, Checker: expr.MutatingChecker()}
	k.variables(spec.Variables)
	k.conditions(slices.Concat(spec.MatchConditions, spec.TargetMatchConditions))
	for _, each := range spec.Mutations {
		if text := each.JSONPatch.Expression; len(text) > c.Longest {
			k.tooLong()
		} else if !k.givesUp() {
			k.refuses(text, k.Patches(text))
		}
	}
	text := string(plan.Value(spec))
	if strings.Contains(text, ".flatten()") || strings.Contains(text, ".reverse()") {
		m.needs(release.MutationsLackFlatten, m.release)
	}
	if strings.Contains(text, "request.userInfo") {
		m.needs(release.MutationsLackUser, m.release)
	}
}
