package state

import (
	"slices"
	"time"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/policy"
)

// Mutations is how a policy's mutate rules and their successors agree on what is stored. Reports do not show that.
type Mutations struct {
	// Agreed says for each object that was tried whether both store the same.
	Agreed      map[ObjectKey]bool
	Differences []Difference
	Unknown     string
	Caveats     []string
}

// MutatesRequests holds for a mutate rule that changes the object of a request, and not others in the background.
func MutatesRequests(rule policy.Rule) bool {
	return rule.Job == policy.Mutates && len(rule.Uses.Patched) == 0
}

// Dormant reports whether a policy is the shadow of one that mutates or generates, and so takes no request.
func Dormant(p *policy.Policy) bool {
	return !p.Legacy() && slices.ContainsFunc(p.Rules[0].Scope.Conditions, isShadowCondition)
}

func isShadowCondition(condition match.Expression) bool {
	return condition.Name == notation.ShadowCondition
}

// WouldMutate reports whether a MutatingPolicy's constraints take a request that no exception spares from it. Its conditions are left open.
func WouldMutate(s *Snapshot, p *policy.Policy, request reach.Request, now time.Time) reach.Answer {
	rule := p.Rules[0]
	rule.Scope.Conditions = nil
	answer := reach.Selects(p, rule, request).Answer
	for _, e := range s.exceptionsInForce(p, now) {
		switch covers := reach.Covers(e, p, "", request); {
		case e.Partial, covers.Errors, covers.Answer == reach.No:
		case covers.Answer == reach.Yes:
			return reach.No
		default:
			answer = min(answer, reach.Maybe)
		}
	}
	return answer
}
