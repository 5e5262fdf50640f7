package convert

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/policy"
)

// ruleConversion is one validate rule on its way to one policy, or to two if its mode depends on the namespace.
type ruleConversion struct {
	builder
	cluster Cluster
	old     *oldPolicy
	index   int
	rule    oldRule
	reduced policy.Rule
	// written is the rule as the policy has it.
	written json.RawMessage
	// sent are the requests that its match may select, and reached those of them that it can fail.
	sent, reached []reach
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

func newRuleConversion(old *oldPolicy, index int, all conversion) *ruleConversion {
	r := &ruleConversion{builder: all.newBuilder(ofRule), cluster: all.Cluster, old: old, index: index, rule: old.Spec.Rules[index], reduced: old.Rules[index]}
	r.context, r.ruleEntries, r.written = r.rule.Context, len(r.rule.Context), old.writtenRules[index]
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
		r.unsupported(dependsOnEarlier)
	case strings.HasPrefix(r.rule.Name, "autogen-") && slices.ContainsFunc(old.Rules, hasControllers):
		r.unsupported("a rule whose name starts with autogen-, which Kyverno replaces")
	}
	return r
}

func hasControllers(rule policy.Rule) bool { return len(rule.Scope.Controllers) > 0 }

// parts converts the rule. The first part has the mode that holds wherever no override does.
func (r *ruleConversion) parts() []part {
	if r.obstacle == "" {
		r.findReach()
	}
	if r.obstacle != "" {
		return nil
	}
	resolved := r.modesOf(r.old, r.rule)
	if !r.ignoresErrors() && resolved.blocksOnlyErrors() && r.mayEndInAnError() {
		r.differs("Kyverno refuses a request on which this rule ends in an error even where it only audits. The new policy admits it there.")
	}
	enforced := resolved.enforced()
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

func (r *ruleConversion) ignoresErrors() bool {
	return r.old.FailurePolicy == "Ignore" || r.cluster.ForcesIgnore
}

func (r *ruleConversion) mayEndInAnError() bool {
	strict := r.scratch()
	if r.rule.Validate.CEL != nil {
		return !strict.conditions(r.rule.Preconditions).total()
	}
	lenient := strict
	lenient.errorsPass = true
	return !c.Same(strict.valid(r.rule), lenient.valid(r.rule)) || strict.anchorMayBeMissing
}

// spec is the new policy for one mode, which holds in some place.
func (r *ruleConversion) spec(mode policy.Mode, place *c.Expr) validatingSpec {
	old, b := r.old, r.builder
	spec := validatingSpec{
		ValidationActions:    actionsFor(mode, old.Spec.EmitWarning),
		FailurePolicy:        old.FailurePolicy,
		Evaluation:           evaluation{Admission: offUnless(old.Admission), Background: offUnless(old.Background)},
		WebhookConfiguration: webhookSettings{TimeoutSeconds: cmp.Or(old.Spec.WebhookConfiguration.TimeoutSeconds, old.Spec.WebhookTimeoutSeconds)},
		MatchConstraints:     constraints{NamespaceSelector: r.selector, ResourceRules: resourceRules(r.reached, ofRule)},
	}
	if slices.ContainsFunc(r.targets, target.isPod) {
		spec.Autogen = &autogen{}
		spec.Autogen.PodControllers.Controllers = []string{}
	}
	scope := r.scopeFor(mode, place)
	if spec.MatchConditions = scope.conditions; len(scope.conditions) > 0 {
		spec.MatchConstraints.ResourceRules = unfitForAutogen(spec.MatchConstraints.ResourceRules)
	}
	r.chooseWebhook(&spec)
	b.variables = &variables{}
	b.errorsPass = mode == policy.Enforce && r.ignoresErrors()
	if r.rule.Validate.CEL != nil {
		spec.Validations = b.portedValidations(r.rule, c.And(scope.inValidation...))
	} else {
		spec.Validations = []validation{r.validation(b, c.And(scope.inValidation...))}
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

func (r *ruleConversion) validation(b builder, inScope *c.Expr) validation {
	valid := b.valid(r.rule)
	inScope = b.named("inScope", inScope)
	whole := c.Implies(inScope, r.allowingExisting(b, valid))
	b.mindCost(whole)
	return b.withMessage(validation{Expression: whole.String()}, r.rule)
}
