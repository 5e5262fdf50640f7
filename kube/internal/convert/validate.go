package convert

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// validating gives one policy, or two if the rule's mode depends on the namespace. The first has the mode that holds wherever no override does.
func (r *ruleConversion) validating() []part {
	r.needsKind(release.LacksValidatingPolicy, r.old.Ref)
	if r.mindValidate(); r.obstacle == "" {
		r.findReach(r.mayFail(), r.mayAnswerDebug)
	}
	if r.obstacle == "" && r.rule.Validate.PodSecurity != nil {
		r.mindPodSecurity()
	}
	if r.obstacle != "" {
		return nil
	}
	resolved := r.modesOf(r.old, r.rule)
	if !r.ignoresErrors() && resolved.blocksOnlyErrors() && r.mayEndInAnError() {
		r.differs("Kyverno refuses a request on which this rule ends in an error even where it only audits. The new policy admits it there.")
	}
	return r.partsByMode("ValidatingPolicy", resolved.enforced(), func(mode policy.Mode, place *c.Expr) json.RawMessage {
		return plan.Value(r.spec(mode, place))
	})
}

func (r *ruleConversion) mindValidate() {
	r.mindForm()
	earlier := slices.ContainsFunc(r.old.Rules[:r.index], func(rule policy.Rule) bool { return rule.Job == policy.Validates })
	if r.old.Spec.ApplyRules == "One" && earlier {
		r.unsupported(dependsOnEarlier)
	}
}

func (r *ruleConversion) mindForm() {
	switch validate := r.rule.Validate; {
	case validate.Manifests != nil:
		r.unsupported("validate.manifests")
	case validate.CEL == nil && validate.PodSecurity == nil && reflect.ValueOf(validate.oldCheck).IsZero():
		r.unsupported("a validate rule without a pattern, deny, foreach, podSecurity or cel")
	}
}

// mayFail spares the trials that an earlier one has answered. A controller fails as a Pod does, and an UPDATE mostly as a CREATE.
func (r *ruleConversion) mayFail() func(trial builder) bool {
	tellsUpdates := strings.Contains(string(r.written), "request.operation") || strings.Contains(string(r.written), "oldObject")
	type request struct{ kind, subresource, operation string }
	failed := map[request]bool{}
	return func(trial builder) bool {
		on := trial.targets[0]
		asked := request{kind: on.Name, subresource: on.subresource, operation: trial.operations[0]}
		if on.controller {
			asked.kind = "Pod"
		}
		if asked.operation == match.Update && !tellsUpdates {
			asked.operation = match.Create
		}
		failed[asked] = failed[asked] || r.rule.Validate.CEL != nil || trial.valid(r.rule) != c.True
		return failed[asked]
	}
}

func (r *ruleConversion) mayEndInAnError() bool {
	strict := r.scratch()
	if r.rule.Validate.CEL != nil || r.rule.Validate.PodSecurity != nil {
		return !strict.conditions(r.rule.Preconditions).total()
	}
	lenient := strict
	lenient.errorsPass = true
	return !c.Same(strict.valid(r.rule), lenient.valid(r.rule)) || strict.anchorMayBeMissing
}

// spec is the new policy for one mode, which holds in some place. Only its validationActions keep it from serving for the other.
func (r *ruleConversion) spec(mode policy.Mode, place *c.Expr) validatingSpec {
	old, b := r.old, r.builder
	spec := validatingSpec{
		ValidationActions: actionsFor(mode, old.Spec.EmitWarning),
		FailurePolicy:     old.FailurePolicy,
		Evaluation:        evaluation{Admission: offUnless(old.Admission), Background: offUnless(old.Background)},
		MatchConstraints:  constraints{NamespaceSelector: r.selector, ResourceRules: resourceRules(r.reached, ofRule)},
	}
	if slices.ContainsFunc(r.targets, target.isPod) {
		spec.Autogen = &autogen{}
		spec.Autogen.PodControllers.Controllers = []string{}
	}
	scope := r.scopeFor(mode, place)
	if spec.MatchConditions = scope.conditions; len(scope.conditions) > 0 {
		spec.MatchConstraints.ResourceRules = unfitForAutogen(spec.MatchConstraints.ResourceRules)
	}
	spec.WebhookConfiguration = r.chooseWebhook(spec.MatchConditions)
	b.variables = &variables{}
	b.errorsPass = r.ignoresErrors()
	if r.rule.Validate.CEL != nil {
		spec.Validations = r.inCEL(b, c.And(scope.inValidation...))
	} else {
		spec.Validations = r.validations(b, mode, c.And(scope.inValidation...))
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

// changedByDebug finds in CEL what an ephemeral container changes: a field of these names, or the object or its spec as a whole.
var changedByDebug = regexp.MustCompile(`ephemeralContainers|generation|managedFields|\bobject(\.spec)?([^.]|$|\.\w+\()`)

// mayAnswerDebug reports whether the rule, if it enforces, has anything to say to kubectl debug. Naming that subresource needlessly
// would keep the new policy from becoming ready.
func (r *ruleConversion) mayAnswerDebug(debugged target) bool {
	if strings.Contains(string(r.written), "ephemeralContainers") || r.rule.Validate.PodSecurity != nil {
		return true
	}
	now := r.scratch().focused(reach{target: debugged, operations: debugged.operations()})
	now.controllers, now.variables = nil, nil
	mode := policy.Enforce
	if now.modesOf(r.old, r.rule).byCache == c.False {
		mode = policy.Audit
	}
	if !r.allowsExisting(mode) {
		return true
	}
	// A Pod that fails such a rule has failed it before, and so is let through.
	before := now.judgingOld()
	before.unchanged = true
	valid := now.valid(r.rule)
	staysSelected := c.Implies(now.selected(r.rule.Match, r.rule.Exclude), r.selectsOld(before))
	return !c.Same(valid, before.valid(r.rule)) || changedByDebug.MatchString(valid.String()) || !c.Always(staysSelected)
}
