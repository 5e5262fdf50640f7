package reach

import (
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/policy"
)

// IsAbout decides whether a rule's own terms and conditions take a request, whatever admission and exceptions make of it.
func IsAbout(p *policy.Policy, rule policy.Rule, request Request) Verdict {
	return judging{policy: p, rule: rule, request: request, ownOnly: true}.verdict()
}

// ownGates leaves a rule's celPreconditions to its check, as they may read its variables.
func (j judging) ownGates(f form) Verdict {
	r := j.request
	own := func() Verdict { return ownTerms(j.policy, f, r) }
	if !j.policy.Legacy() {
		return inOrder(own, func() Verdict { return matchConditions(f.Conditions, r, expr.CELPolicy, j.ignoresErrors()) })
	}
	// An error in these is the webhook's, and so no failure of the rule.
	conditions := func() Verdict { return matchConditions(f.Conditions, r, expr.APIServer, true) }
	return inOrder(own, conditions, func() Verdict { return j.preconditionsInTurn(f) })
}
