package convert

import (
	"cmp"
	"slices"
	"strconv"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/shape"
	"github.com/kytop/kytop/kube/plan"
)

type targetConstraints struct {
	ResourceRules []resourceRule `json:"resourceRules"`
	Expression    string         `json:"expression,omitempty"`
}

// The expressions of a rule with targets are built with object for the trigger, as all others are, and renamed last.
var (
	celTarget    = c.Name("target")
	besideTarget = map[string]string{"object": "request.object", "oldObject": "request.oldObject", "target": "object"}
)

func (r *ruleConversion) hasTargets() bool { return plan.Lookup(r.written, "/mutate/targets/0") != nil }

// mutatingExisting gives one policy for each entry of targets, as a policy has one expression to find them.
func (m mutateConversion) mutatingExisting() (parts []part) {
	m.needs(release.MutationsLackTargetConditions, m.release)
	m.findReach(m.triggers, func(target) bool { return false })
	if m.obstacle != "" {
		return nil
	}
	m.differs("Kyverno starts the new policy from its mutating webhook, so it reads the trigger before later webhooks and the API server " +
		"have changed it, and it may act for a request that is then refused.")
	if m.actsOnPolicyUpdate() {
		m.differs("It changes the targets when the policy is installed or edited. The old rule also did that at each background scan.")
	}
	if len(m.controllers) > 0 {
		m.differs("Autogen drops its targets, and applies the patch to a controller's own template. The new policy is for Pods only.")
		m.reached = lists.Without(m.reached, func(each reach) bool { return each.controller })
		m.builder, m.controllers = m.focused(m.reached...), nil
	}
	m.note("Kyverno's background controller needs the rights to get the trigger, and to get, list and update the targets.")
	for i, entry := range m.Mutate.Targets {
		name := m.name()
		if i > 0 {
			name = m.name(strconv.Itoa(i + 1))
		}
		parts = append(parts, part{kind: "MutatingPolicy", name: name, spec: plan.Value(m.ofTargets(entry))})
	}
	return parts
}

// triggers mirrors resourceHandlers.handleMutateExisting, by which a DELETE counts only if the match names it.
func (m mutateConversion) triggers(trial builder) bool {
	return (trial.operations[0] != match.Delete || m.namesOperation(match.Delete)) && trial.conditions(m.rule.Preconditions).yes != c.False
}

func (m mutateConversion) actsOnPolicyUpdate() bool {
	forAll := string(m.old.Field("/spec/mutateExistingOnPolicyUpdate")) == "true"
	return *cmp.Or(m.Mutate.MutateExistingOnPolicyUpdate, &forAll)
}

func (m mutateConversion) ofTargets(entry oldTarget) mutatingSpec {
	found := m.resolve([]string{entry.APIVersion + "/" + entry.Kind}, m.cluster.Kinds)
	if len(found) != 1 || entry.APIVersion == "" || hasVariable(entry.APIVersion+entry.Kind) || match.IsPattern(entry.APIVersion+entry.Kind) {
		m.unsupported("a target whose kind or version is missing, a wildcard or a variable")
		return mutatingSpec{}
	}
	kind, s := found[0], m.scopeFor("", c.True)
	if len(s.inValidation) > 0 {
		m.unsupported("a rule with targets whose match reads the labels of a namespace other than by one namespaceSelector")
	}
	// Kyverno runs the new kind whenever the policy changes, on requests that have no user.
	byRequest := c.Or(c.Bool(m.actsOnPolicyUpdate()), username().present)
	s.addCondition("triggered-by-a-request", byRequest)
	spec := m.specFor(s)
	spec.Evaluation.Admission, spec.Evaluation.MutateExisting = offUnless(m.old.Admission), onIf(true)
	if skips := m.SkipBackgroundRequests; skips != nil && !*skips {
		spec.Evaluation.SkipBackgroundRequests = skips
	}
	spec.MatchConstraints.ResourceRules = unfitForAutogen(spec.MatchConstraints.ResourceRules)
	spec.TargetMatchConstraints = &targetConstraints{ResourceRules: resourceRules([]reach{{target: kind, operations: []string{everything}}},
		ofRule)}

	b, finder := m.builder, m.builder
	finder.variables = nil
	applies := finder.conditions(m.rule.Preconditions).yes
	expression, isTarget := finder.findTargets(entry, kind)
	var triggers, targets scope
	// Kyverno fetches the trigger before it evaluates the expression, which it cannot do for an object that is not stored.
	if lists.All(m.targets, target.sendsOwnKind) {
		triggers.addCondition("preconditions", asCondition(applies))
		spec.TargetMatchConstraints.Expression = c.Renamed(expression.String(), besideTarget)
	} else {
		m.note("For each trigger, Kyverno lists all objects of the kind %s to find the targets.", kind.Name)
		targets.addCondition("triggered-by-a-request", username().present)
		targets.addCondition("preconditions", asCondition(applies))
		isTarget = finder.isTarget(entry, kind, false, false)
	}
	b.setting, b.context = b.giving("target", targetValue(kind)), slices.Concat(b.context, entry.Context)
	finder.setting, finder.context = b.setting, b.context
	targets.addCondition("target", asCondition(isTarget))
	targets.addCondition("target-preconditions", asCondition(finder.conditions(entry.Preconditions).yes))
	spec.MatchConditions, spec.TargetMatchConditions = append(spec.MatchConditions, triggers.conditions...), targets.conditions

	work := sequence{mutateConversion: m, inScope: c.True, patch: m.patch("target")}
	spec.Variables, spec.Mutations = work.mutations(b, func(b builder) mutator {
		return mutator{builder: b, root: place{value: targetValue(kind), pointer: c.Text("")}, merging: mergingOf(found)}
	})
	spec.renameForTargets()
	m.compileMutating(spec)
	return spec
}

func targetValue(kind target) value {
	return nonNull(shape.Object([]shape.Kind{kind.objectKind()}), celTarget)
}

func (spec *mutatingSpec) renameForTargets() {
	spec.MatchConditions, spec.Variables = renamed(spec.MatchConditions, besideTarget), renamed(spec.Variables, besideTarget)
	spec.TargetMatchConditions = renamed(spec.TargetMatchConditions, besideTarget)
	for i := range spec.Mutations {
		patch := &spec.Mutations[i].JSONPatch
		patch.Expression = c.Renamed(patch.Expression, besideTarget)
	}
}

// findTargets asks the API server for as little as it can, and gives the condition that is left to test.
func (b builder) findTargets(entry oldTarget, kind target) (expression, isTarget *c.Expr) {
	isExact := func(text string) bool { return text != "" && !match.IsPattern(variableForm.ReplaceAllString(text, "")) }
	namespace, inOne := c.Text(""), b.confined || isExact(entry.Namespace) && !kind.clusterWide()
	if inOne && !b.confined {
		namespace = b.asText(b.template(entry.Namespace)).cel
	}
	version := c.Text(entry.APIVersion)
	if byName := isExact(entry.Name) && (inOne || kind.clusterWide()); byName {
		name := b.asText(b.template(entry.Name)).cel
		return b.resourceCall("Get", version, c.Text(kind.Resource), namespace, name), b.isTarget(entry, kind, true, true)
	}
	return b.resourceCall("List", version, c.Text(kind.Resource), namespace), b.isTarget(entry, kind, inOne, false)
}

// clusterWide is false for a kind whose scope is not known.
func (t target) clusterWide() bool { return !t.Namespaced && !t.guessed }

func (b builder) isTarget(entry oldTarget, kind target, inNamespace, named bool) *c.Expr {
	metadata := targetValue(kind).field("metadata")
	fits := func(pattern, field string) *c.Expr {
		if pattern == "" {
			return c.True
		}
		wanted := b.asText(b.template(pattern))
		return c.And(wanted.errorFree, matchedBy(wanted, nonNull(wildcardFreeText, metadata.field(field).orZero())))
	}
	var conditions []*c.Expr
	if !inNamespace && !b.confined && !kind.clusterWide() {
		conditions = append(conditions, fits(entry.Namespace, "namespace"))
	}
	if !named {
		conditions = append(conditions, fits(entry.Name, "name"))
	}
	if entry.Selector == nil {
		return c.And(conditions...)
	}
	spelled := *entry.Selector
	if spelled.MatchLabels = nil; hasVariable(string(plan.Value(spelled))) {
		return b.unsupported("a variable in the matchExpressions of a target")
	}
	for _, key := range sortedKeys(entry.Selector.MatchLabels) {
		label := place{value: metadata.field("labels"), pointer: c.Text("")}.at(b.asText(b.template(key)))
		wanted := b.asText(b.template(entry.Selector.MatchLabels[key]))
		conditions = append(conditions, wanted.errorFree, label.present, c.Equal(label.cel, wanted.cel))
	}
	return c.And(append(conditions, b.labelled(&spelled, metadata.field("labels")))...)
}
