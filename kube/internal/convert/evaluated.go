package convert

import (
	"cmp"
	"encoding/json"
	"slices"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/shape"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// Check is what an old validate rule asks of one kind of request, in CEL that kytop runs itself.
// It leaves out the rule's match, its mode, its exceptions and its leniency towards what failed already.
type Check struct {
	Variables []match.Expression
	// Loads is false where the preconditions end in an error, and Applies where they do not hold.
	// Both are empty if the preconditions are left to the matcher.
	Loads, Applies string
	// Validations are false on a failure, and on an error.
	Validations []string
	// OnlyErrs holds where what keeps them from being true is an error. It is empty for a rule that is in CEL already.
	OnlyErrs string
	// Obstacle is why there is no check. Doubt says how it may differ from the rule, and ErrorDoubt how its errors may.
	Obstacle, Doubt, ErrorDoubt string
}

// Subject is the requests that a Check is for.
type Subject struct {
	Kind      shape.Kind
	Operation string
	// Generated means that they get to the rule by autogen.
	Generated bool
}

// CheckOf takes the index of a validate rule.
func CheckOf(p *policy.Policy, index int, on Subject, in Cluster) Check {
	old, err := decodePolicy(p.Ref, plan.Value(map[string]json.RawMessage{"spec": p.Field("/spec")}))
	if err != nil {
		return Check{Obstacle: "a rule that cannot be read"}
	}
	old.Policy = p
	r := newRuleConversion(old, index, conversion{Cluster: in, extraEffort: new(int)})
	if r.focusOn(on); r.obstacle != "" {
		return Check{Obstacle: r.obstacle}
	}
	check := r.checkOfRule(on)
	check.Variables = r.variables.readBy(append([]string{check.Loads, check.Applies, check.OnlyErrs}, check.Validations...))
	check.Obstacle, check.Doubt, check.ErrorDoubt = r.obstacle, r.doubt, r.errorDoubt
	if r.anchorMayBeMissing && r.ignoresErrors() {
		check.Doubt = cmp.Or(check.Doubt, missingAnchor+", which failurePolicy Ignore admits.")
	}
	return check
}

// focusOn keeps of the rule's surroundings only what changes its answer.
func (r *ruleConversion) focusOn(on Subject) {
	r.evaluated, r.variables = true, &variables{}
	aside := *r
	aside.remarks = &remarks{}
	all := aside.withAutogen(aside.resolve(kindsRead(r.rule.Match), r.cluster.Kinds))
	if on.Generated {
		r.controllers, r.obstacle = []string{on.Kind.Name}, cmp.Or(r.obstacle, aside.obstacle)
	}
	aside.mindSiblings(all)
	r.afterEarlierRule = aside.afterEarlierRule
	r.builder = r.focused(reach{target: target{Kind: on.Kind, controller: on.Generated}, operations: []string{on.Operation}})
	r.mindForm()
}

func (r *ruleConversion) checkOfRule(on Subject) (check Check) {
	if r.rule.Validate.CEL != nil {
		if on.Generated && r.release.Does(release.AutogenDropsCELPreconditions) {
			r.rule.CELPreconditions = nil
		}
		check.Validations = lists.Map(r.inCEL(r.builder, c.True), func(each validation) string { return each.Expression })
		return check
	}
	trial := r.scratch()
	if trial.conditions(r.rule.Preconditions); trial.obstacle+trial.doubt+trial.errorDoubt == "" {
		preconditions := r.conditions(r.rule.Preconditions)
		check.Loads, check.Applies = preconditions.errorFree.String(), preconditions.yes.String()
	}
	if r.rule.Validate.PodSecurity != nil {
		r.mindPodSecurity()
	}
	required := r.requirements(r.builder)
	check.Validations = slices.Compact(lists.Map(required, func(each requirement) string { return each.holds.String() }))
	lenient := r.builder
	lenient.errorsPass, lenient.remarks = true, &remarks{}
	check.OnlyErrs = c.False.String()
	if passes := allOf(r.requirements(lenient)); !c.Same(passes, allOf(required)) {
		check.OnlyErrs = passes.String()
	}
	return check
}

// mayLack is for what the release's CEL cannot do. That does not bind CEL which kytop runs itself.
func (b builder) mayLack(lack release.Behaviour) bool { return !b.evaluated && b.release.May(lack) }
