package reach

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/policy"
)

// Guard is a rule whose check also runs on a DELETE, and so can keep an object from going.
type Guard struct {
	Policy *policy.Policy
	Rule   policy.Rule
	// deny is set for a deny rule, and validations for CEL. With neither, kytop cannot evaluate the check.
	deny                   *match.Comparisons
	validations, variables []match.Expression
}

// wireCheck is a rule's validate, or the spec of a policies.kyverno.io kind.
type wireCheck struct {
	Deny                   *struct{ Conditions match.Comparisons }
	Foreach                []struct{ List string }
	CEL                    struct{ Expressions, Variables []match.Expression }
	Validations, Variables []match.Expression
}

// GuardsOf lists a policy's guards, whatever their modes. The matcher decides whether a DELETE gets to one.
func GuardsOf(p *policy.Policy, running release.Release) (guards []Guard) {
	checks := sync.OnceValue(func() []wireCheck { return checksOf(p) })
	for i, rule := range p.Rules {
		if !mayJudgeDelete(p, rule, running) {
			continue
		}
		check := checks()[i]
		if check.loopsOverNothing() {
			continue
		}
		guard := Guard{Policy: p, Rule: rule}
		switch {
		case check.Deny != nil:
			guard.deny = &check.Deny.Conditions
		case rule.Job == policy.Validates:
			guard.validations = slices.Concat(check.Validations, check.CEL.Expressions)
			guard.variables = slices.Concat(check.Variables, check.CEL.Variables)
		}
		guards = append(guards, guard)
	}
	return guards
}

// checksOf has one for each rule. A check that does not decode stays empty, and so cannot be evaluated.
func checksOf(p *policy.Policy) []wireCheck {
	var spec struct {
		wireCheck
		Rules []struct{ Validate wireCheck }
	}
	checks := make([]wireCheck, len(p.Rules))
	if json.Unmarshal(p.Field("/spec"), &spec) != nil {
		return checks
	}
	if !p.Legacy() {
		return []wireCheck{spec.wireCheck}
	}
	for i, rule := range spec.Rules {
		checks[i] = rule.Validate
	}
	return checks
}

func mayJudgeDelete(p *policy.Policy, rule policy.Rule, running release.Release) bool {
	switch {
	case !p.Legacy():
		return rule.Judges() && slices.ContainsFunc(rule.Scope.Constraints.ResourceRules, func(each match.ResourceRule) bool {
			return match.AnyName(each.Operations, match.Delete)
		})
	case rule.Scope.Check.PodSecurity:
		return running.May(release.PodSecurityJudgesDelete)
	}
	return rule.Job == policy.Validates && !rule.Scope.Check.IgnoresDelete
}

// loopsOverNothing holds for the usual foreach. Unlike a variable, its list does not read the old object on a DELETE.
func (c wireCheck) loopsOverNothing() bool {
	overObject := func(entry struct{ List string }) bool {
		return strings.HasPrefix(strings.TrimSpace(entry.List), "request.object.") && !strings.Contains(entry.List, "request.oldObject")
	}
	return c.Deny == nil && len(c.Foreach) > 0 && lists.All(c.Foreach, overObject)
}

func (g Guard) String() string {
	if g.Rule.Name == "" {
		return g.Policy.String()
	}
	return "rule " + g.Rule.Name + " of " + g.Policy.String()
}

// Fails decides whether a guard's check turns down a DELETE that has reached it.
func (a Admission) Fails(g Guard, r Request) Verdict {
	r.Registry = a.Config.Registry()
	ignoresErrors := judging{Admission: a, policy: g.Policy, request: r}.ignoresErrors()
	result, fails := expr.Result{Truth: expr.Unknown, Cause: "Kyverno itself to evaluate it"}, expr.False
	switch {
	case g.deny != nil:
		scope := g.Rule.Scope
		scope.Comparisons = *g.deny
		scope = g.inForm(scope, r)
		result, fails = expr.Preconditions(scope.Comparisons, scope.Context, r.Subject), expr.True
	case g.Policy.Legacy() || g.Policy.Native:
		ignoresErrors = ignoresErrors || g.Policy.FailurePolicy == "Ignore"
		if len(g.validations) > 0 {
			result = expr.AllTrue(g.inCEL(g.validations, r), g.inCEL(g.variables, r), r.Subject, expr.APIServer)
		}
	case len(g.validations) > 0:
		// Deny refuses on an error too, whatever the failure policy.
		result, ignoresErrors = expr.AllTrue(g.inCEL(g.validations, r), g.inCEL(g.variables, r), r.Subject, expr.CELPolicy), false
	}
	switch {
	case result.Truth == expr.Unknown:
		return maybe(PolicyScope, "its check needs "+result.Cause)
	case result.Truth == expr.Fails && !ignoresErrors:
		return Verdict{Answer: Yes, Reason: "its check ends in an error: " + result.Cause, Errors: true}
	}
	return Verdict{Answer: If(result.Truth == fails)}
}

// inForm rewrites a scope as autogen does for the request's kind.
func (g Guard) inForm(scope match.Scope, r Request) match.Scope {
	rule := g.Rule
	rule.Scope = scope
	return formsOf(g.Policy, rule, r)[0].Scope
}

func (g Guard) inCEL(expressions []match.Expression, r Request) []match.Expression {
	scope := g.Rule.Scope
	scope.Conditions, scope.CELPreconditions = expressions, expressions
	if scope = g.inForm(scope, r); g.Policy.Legacy() {
		return scope.CELPreconditions
	}
	return scope.Conditions
}
