package convert

import (
	"cmp"
	"encoding/json"
	"slices"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
)

type generatingSpec struct {
	Evaluation           generatingEvaluation `json:"evaluation,omitzero"`
	UseServerSideApply   bool                 `json:"useServerSideApply,omitempty"`
	WebhookConfiguration webhookSettings      `json:"webhookConfiguration,omitzero"`
	MatchConstraints     constraints          `json:"matchConstraints"`
	MatchConditions      []match.Expression   `json:"matchConditions,omitempty"`
	Variables            []match.Expression   `json:"variables,omitempty"`
	Generate             []generation         `json:"generate"`
}

type generatingEvaluation struct {
	Admission              *toggle `json:"admission,omitempty"`
	GenerateExisting       *toggle `json:"generateExisting,omitempty"`
	Synchronize            *toggle `json:"synchronize,omitempty"`
	Orphan                 *toggle `json:"orphanDownstreamOnPolicyDelete,omitempty"`
	SkipBackgroundRequests *bool   `json:"skipBackgroundRequests,omitempty"`
}

type generation struct {
	Expression string `json:"expression"`
}

// onIf leaves out what is off, as that is the default.
func onIf(enabled bool) *toggle {
	if enabled {
		return &toggle{Enabled: true}
	}
	return nil
}

// generator is the conversion of the generate rules that share one GeneratingPolicy.
type generator struct {
	*ruleConversion
	// rules starts with the one that is being converted.
	rules []oldGenerateRule
	// synchronizes is false where the old rules do and the new policy could not without losing objects.
	synchronizes bool
}

func (r *ruleConversion) generating() []part {
	r.needsKind(release.LacksGeneratingPolicy, r.old.Ref)
	g := generator{ruleConversion: r}
	for _, index := range r.fellows {
		g.rules = append(g.rules, r.old.generateRule(index))
	}
	g.mindSettings()
	if r.obstacle == "" {
		r.findReach(g.triggers, func(target) bool { return false })
	}
	if r.obstacle != "" {
		return nil
	}
	if !r.ignoresErrors() {
		r.note("A GeneratingPolicy has no failurePolicy: a trigger that is written while Kyverno does not answer is admitted, and gets no objects.")
	}
	g.synchronizes = g.rules[0].Generate.Synchronize && g.maySynchronize()
	name := r.successorName()
	if g.synchronizes {
		name = g.adoptingName()
	}
	return []part{{kind: "GeneratingPolicy", name: name, spec: plan.Value(g.spec())}}
}

func (g generator) mindSettings() {
	isEarlierGenerate := func(rule json.RawMessage) bool { return plan.Lookup(rule, "/generate") != nil }
	switch older := g.release.May(release.GeneratesOnlyAnew); {
	case g.old.Spec.ApplyRules == "One" && (len(g.rules) > 1 || slices.ContainsFunc(g.old.writtenRules[:g.index], isEarlierGenerate)):
		g.unsupported(dependsOnEarlier)
	case older && g.confined:
		g.needs(release.GeneratesOnlyAnew, g.release)
	case older && g.rules[0].skipsBackground():
		g.note("The new policy is also triggered by what Kyverno's background controller writes, which the old rule passed over.")
	}
}

// triggers mirrors generationHandler.syncTriggerAction, by which a DELETE generates only if the match names it.
func (g generator) triggers(trial builder) bool {
	if trial.operations[0] == match.Delete && !slices.ContainsFunc(g.rule.Match.Terms(), func(term match.Term) bool {
		return slices.Contains(term.Resources.Operations, match.Delete)
	}) {
		return false
	}
	return trial.conditions(g.rule.Preconditions).yes != c.False
}

func (g generator) spec() generatingSpec {
	first := g.rules[0]
	spec := generatingSpec{Evaluation: generatingEvaluation{
		Admission:        offUnless(g.old.Admission),
		GenerateExisting: onIf(first.generatesExisting()),
		Synchronize:      onIf(g.synchronizes),
		Orphan:           onIf(g.synchronizes),
	}}
	if !g.release.May(release.GeneratesOnlyAnew) {
		spec.UseServerSideApply = first.policy.UseServerSideApply
		if !first.skipsBackground() {
			spec.Evaluation.SkipBackgroundRequests = new(false)
		}
	}
	spec.MatchConstraints = constraints{NamespaceSelector: g.selector, ResourceRules: resourceRules(g.reached, ofRule)}
	if g.synchronizes {
		g.keepToCreate()
		spec.MatchConstraints.ResourceRules = withUpdates(resourceRules(g.reached, ofRule))
	}

	scope := g.triggerScope()
	if spec.MatchConditions = scope.conditions; len(scope.conditions) > 0 {
		spec.MatchConstraints.ResourceRules = anyVersionOfPods(spec.MatchConstraints.ResourceRules)
	}
	spec.WebhookConfiguration = g.chooseWebhook(spec.MatchConditions)
	b := g.builder
	b.variables = &variables{}
	if !g.preconditionsFitWebhook() {
		scope.inValidation = append(scope.inValidation, b.conditions(g.rule.Preconditions).yes)
	}
	applies := b.named("applies", c.And(scope.inValidation...))
	checked := g.bodies(b, applies, false)
	spec.Generate = checked
	if !g.release.May(release.GeneratesOnlyAnew) {
		spec.Generate = g.bodies(b, applies, true)
	}
	spec.Variables = b.variables.readBy(lists.Map(checked, func(each generation) string { return each.Expression }))
	g.compileGenerating(spec, checked)
	return spec
}

// bodies are the rules' expressions. Those with mixed literals read better, and only the newest compilers take them.
func (g generator) bodies(b builder, applies *c.Expr, mixed bool) (all []generation) {
	for _, rule := range g.rules {
		b.context, b.ruleEntries = rule.Context, len(rule.Context)
		for _, body := range (making{builder: b, generator: g, mixed: mixed}).rule(rule.Generate) {
			all = append(all, generation{Expression: c.StrictlyImplies(applies, body).String()})
		}
	}
	if all == nil {
		g.unsupported("a generate rule without data, clone or cloneList")
	}
	return all
}

// triggerScope holds up on a DELETE, since Kyverno registers a GeneratingPolicy's webhook for every operation.
func (g generator) triggerScope() scope {
	g.expectsDelete = true
	defer func() { g.expectsDelete = false }()
	s := g.scopeFor("", c.True)
	if g.preconditionsFitWebhook() {
		s.addCondition("preconditions", asCondition(g.conditions(g.rule.Preconditions).yes))
	}
	return s
}

// preconditionsFitWebhook lets the API server test them, so that Kyverno makes no UpdateRequest for a request that fails them.
func (g generator) preconditionsFitWebhook() bool {
	if g.release.May(release.OwnWebhookLacksSelectors) {
		return false
	}
	b := g.scratch()
	b.variables, b.expectsDelete = nil, true
	holds := b.conditions(g.rule.Preconditions).yes
	return holds.Count(celOldObject) <= holds.Count(b.resource().cel) && !overCostLimit(holds) && !callsOut(holds)
}

// anyVersionOfPods keeps Kyverno from putting a test of object.kind before each match condition. A DELETE has no object.
func anyVersionOfPods(rules []resourceRule) []resourceRule {
	if only := &rules[0]; len(rules) == 1 && only.APIGroups[0] == "" && slices.Equal(only.Resources, []string{"pods"}) {
		only.APIVersions = []string{everything}
	}
	return rules
}

func (g generator) compileGenerating(spec generatingSpec, bodies []generation) {
	if g.obstacle != "" {
		return
	}
	k := compiler{remarks: g.remarks, release: g.release, Checker: expr.GeneratingChecker()}
	k.conditions(spec.MatchConditions)
	k.variables(spec.Variables)
	for _, each := range bodies {
		k.wants(expr.BoolOutput, each.Expression)
	}
}

func (r oldGenerateRule) generatesExisting() bool {
	return *cmp.Or(r.Generate.GenerateExisting, r.policy.GenerateExistingOnPolicyUpdate, &r.policy.GenerateExisting)
}

func (r oldGenerateRule) skipsBackground() bool {
	return r.SkipBackgroundRequests == nil || *r.SkipBackgroundRequests
}
