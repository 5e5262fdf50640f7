package convert

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/shape"
	"github.com/kytop/kytop/kube/policy"
)

// ruleConversion is one validate rule on its way to one policy, or to two if its mode depends on the namespace.
type ruleConversion struct {
	builder
	old     *oldPolicy
	rule    oldRule
	reduced policy.Rule
	// written is the rule as the policy has it.
	written json.RawMessage
	reached []reach
	// selector is a namespaceSelector that has moved from the match into the constraints.
	selector *metav1.LabelSelector
}

// part is one of a rule's new policies.
type part struct {
	mode policy.Mode
	spec validatingSpec
}

var successorKinds = map[policy.Job]string{
	policy.Mutates:   "a mutate rule, which becomes a MutatingPolicy",
	policy.Generates: "a generate rule, which becomes a GeneratingPolicy",
	policy.Verifies:  "a verifyImages rule, which becomes an ImageValidatingPolicy",
}

func newRuleConversion(old *oldPolicy, index int, b builder) *ruleConversion {
	r := &ruleConversion{builder: b, old: old, rule: old.Spec.Rules[index], reduced: old.Rules[index]}
	r.context, r.written = r.rule.Context, old.writtenRules[index]
	validate := r.rule.Validate
	earlier := slices.ContainsFunc(old.Rules[:index], func(rule policy.Rule) bool { return rule.Job == policy.Validates })
	switch {
	case r.reduced.Job != policy.Validates:
		r.unsupported("%s", successorKinds[r.reduced.Job])
	case validate.PodSecurity != nil:
		r.unsupported("podSecurity, for whose controls Kyverno's chart kyverno-policies has a policy each")
	case validate.Manifests != nil:
		r.unsupported("validate.manifests")
	case validate.CEL == nil && reflect.ValueOf(validate.oldCheck).IsZero():
		r.unsupported("a validate rule without a pattern, deny, foreach or cel")
	case old.Spec.ApplyRules == "One" && earlier:
		r.unsupported("applyRules: One, by which this rule depends on those before it")
	case strings.HasPrefix(r.rule.Name, "autogen-") && slices.ContainsFunc(old.Rules, hasControllers):
		r.unsupported("a rule whose name starts with autogen-, which Kyverno replaces")
	}
	return r
}

func hasControllers(rule policy.Rule) bool { return len(rule.Scope.Controllers) > 0 }

// parts converts the rule. The first part has the mode that holds wherever no override does.
func (r *ruleConversion) parts(served []shape.Kind) []part {
	if r.obstacle == "" {
		r.findReach(served)
	}
	if r.obstacle != "" {
		return nil
	}
	enforced := r.enforced(r.old, r.rule)
	places := map[policy.Mode]*c.Expr{policy.Enforce: enforced, policy.Audit: c.Not(enforced)}
	modes := []policy.Mode{policy.Audit, policy.Enforce}
	if r.old.RuleMode(r.reduced) == policy.Enforce {
		slices.Reverse(modes)
	}
	var parts []part
	for _, mode := range modes {
		if places[mode] != c.False {
			parts = append(parts, part{mode: mode, spec: r.spec(mode, places[mode])})
		}
	}
	return parts
}

// findReach keeps the kinds and operations on which the rule can fail something.
func (r *ruleConversion) findReach(served []shape.Kind) {
	var kinds []string
	for _, term := range r.rule.Match.Read() {
		kinds = append(kinds, term.Resources.Kinds...)
	}
	targets := r.withAutogen(r.resolve(kinds, served))
	r.liftSelector(targets)
	for _, each := range targets {
		// A Policy sees only its own namespace, whatever the kind is.
		each.Namespaced = each.Namespaced || r.old.Namespace != ""
		each.ephemeral = each.isPod() && strings.Contains(string(r.written), "ephemeralContainers")
		if each.ephemeral && r.old.Background {
			r.note("Kyverno applies the new policy, but calls it not ready until the reports controller may get, list and watch pods/ephemeralcontainers.")
		}
		matters := func(operation string) bool {
			trial := r.scratch().focused(reach{target: each, operations: []string{operation}})
			selected := trial.selected(r.rule.Match, r.rule.Exclude)
			return trial.obstacle != "" || selected != c.False && (r.rule.Validate.CEL != nil || trial.valid(r.rule) != c.True || trial.obstacle != "")
		}
		if operations := lists.Filter(each.operations(), matters); len(operations) > 0 {
			r.reached = append(r.reached, reach{target: each, operations: operations})
		}
	}
	switch {
	case len(targets) == 0:
		r.unsupported("a match that names no kind")
	case r.reached == nil:
		r.note("As it is written, this rule can fail nothing, and neither can the new policy.")
		r.reached = []reach{{target: targets[0], operations: targets[0].operations()[:1]}}
	}
	r.builder = r.focused(r.reached...)
}

// withAutogen names the controllers outright. The autogen of the new kinds would leave out ReplicationControllers and ephemeral containers.
func (r *ruleConversion) withAutogen(targets []target) []target {
	generated := withControllers(nil, r.reduced.Scope.Controllers)
	if len(generated) == 0 {
		return targets
	}
	notPods := func(kind string) bool { return !match.NamesPods(kind) || match.ParseKind(kind).Subresource != "" }
	if slices.ContainsFunc(slices.Concat(r.rule.Match.Kinds(), r.rule.Exclude.Kinds()), notPods) {
		r.unsupported("a rule for Pods and other kinds at once, which autogen rewrites for those too")
	}
	for _, each := range generated {
		r.controllers = append(r.controllers, each.Name)
	}
	return append(lists.Filter(targets, target.isPod), generated...)
}

// liftSelector moves a namespaceSelector that the whole match shares to where the API server can apply it.
func (r *ruleConversion) liftSelector(targets []target) {
	terms := r.rule.Match.Read()
	selector := terms[0].Resources.NamespaceSelector
	shared := lists.All(terms, func(term match.Term) bool {
		return len(term.Resources.Kinds) > 0 && reflect.DeepEqual(term.Resources.NamespaceSelector, selector)
	})
	if _, err := metav1.LabelSelectorAsSelector(selector); selector == nil || err != nil || !shared || r.old.Namespace != "" ||
		!lists.All(targets, func(t target) bool { return t.Namespaced }) {
		return
	}
	without := func(term match.Term) match.Term {
		term.Resources.NamespaceSelector = nil
		return term
	}
	block := r.rule.Match
	r.selector, r.rule.Match = selector, match.Block{Term: without(block.Term), Any: lists.Map(block.Any, without), All: lists.Map(block.All, without)}
}

func (r *ruleConversion) spec(mode policy.Mode, place *c.Expr) validatingSpec {
	old, b := r.old, r.builder
	spec := validatingSpec{
		ValidationActions:    actionsFor(mode, old.Spec.EmitWarning),
		FailurePolicy:        old.FailurePolicy,
		Evaluation:           evaluation{Admission: offUnless(old.Admission), Background: offUnless(old.Background)},
		WebhookConfiguration: webhookSettings{TimeoutSeconds: cmp.Or(old.Spec.WebhookConfiguration.TimeoutSeconds, old.Spec.WebhookTimeoutSeconds)},
		MatchConstraints:     constraints{NamespaceSelector: r.selector, ResourceRules: resourceRules(r.reached, ofRule)},
		MatchConditions:      r.webhookConditions(),
	}
	if slices.ContainsFunc(r.targets, target.isPod) {
		spec.Autogen = &autogen{}
		spec.Autogen.PodControllers.Controllers = []string{}
	}
	selected := b.perTarget(r.reached, func(b builder) *c.Expr { return b.selected(r.rule.Match, r.rule.Exclude) })
	inScope := c.True
	for i, condition := range []*c.Expr{selected, place} {
		// The API server evaluates match conditions too, and gives them no namespaceObject.
		if condition.Count(celNamespace) > 0 || r.release.May(release.OwnWebhookLacksSelectors) {
			inScope = c.And(inScope, condition)
		} else if condition != c.True {
			name := []string{"selected", strings.ToLower(string(mode)) + "-in-this-namespace"}[i]
			spec.MatchConditions = append(spec.MatchConditions, match.Expression{Name: name, Expression: asCondition(condition).String()})
		}
	}
	r.chooseWebhook(&spec)
	b.variables = &variables{}
	b.errorsPass = mode == policy.Enforce && old.FailurePolicy == "Ignore"
	if r.rule.Validate.CEL != nil {
		b.copyCEL(&spec, r.rule, inScope)
	} else {
		spec.Validations = []validation{r.validation(b, mode, inScope)}
	}
	spec.Variables = usedVariables(b.variables, spec)
	r.compile(spec)
	return spec
}

func actionsFor(mode policy.Mode, warns bool) []string {
	switch {
	case mode == policy.Enforce:
		return []string{"Deny"}
	case warns:
		return []string{"Audit", "Warn"}
	}
	return []string{"Audit"}
}

func (r *ruleConversion) validation(b builder, mode policy.Mode, inScope *c.Expr) validation {
	valid := b.valid(r.rule)
	if inScope != c.True {
		inScope = b.named("inScope", inScope)
	}
	if updates := b.operationIn(match.Update); mode == policy.Enforce && r.old.AllowsExisting(r.reduced) && updates != c.False {
		valid = r.allowingExisting(b, valid, updates)
	}
	return b.withMessage(validation{Expression: c.Implies(inScope, valid).String()}, r.rule)
}

// allowingExisting also passes an update of an object that already failed, which the new kinds have no setting for.
func (r *ruleConversion) allowingExisting(b builder, valid, updates *c.Expr) *c.Expr {
	before := b
	before.asOld, before.errorsPass = true, true
	wasSelected := before.perTarget(r.reached, func(b builder) *c.Expr { return b.selected(r.rule.Match, r.rule.Exclude) })
	// What does not depend on the object holds for the old one as it does for the new.
	if wasSelected.Count(celOldObject) == 0 && !namesOperations(r.rule) {
		wasSelected = c.True
	}
	wasInvalid := c.And(wasSelected, c.Not(before.valid(r.rule)))
	if wasInvalid == c.False {
		return valid
	}
	// An error is no violation, and is not let through.
	fails, lenient := c.True, b
	lenient.errorsPass = true
	lenient.remarks = &remarks{}
	if passes := lenient.valid(r.rule); !c.Same(passes, valid) {
		fails = c.Not(passes)
	}
	valid = b.named("valid", valid)
	return c.Or(valid, b.named("alreadyInvalid", c.And(updates, fails, wasInvalid)))
}

func namesOperations(rule oldRule) bool {
	return slices.ContainsFunc(slices.Concat(rule.Match.Terms(), rule.Exclude.Terms()), func(term match.Term) bool {
		return len(term.Resources.Operations) > 0
	})
}
