package state

import (
	"slices"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/policy"
)

// MutationErrors counts the objects and requests on which a mutating policy is known to error, if that refuses them.
func (s *Snapshot) MutationErrors(p *policy.Policy) int {
	if !s.RefusesOnError(p) {
		return 0
	}
	count := 0
	for _, denial := range s.Denials {
		if denial.Errored && denial.Policy.String() == p.String() {
			count += denial.Count
		}
	}
	if p.Mode() == policy.None {
		count += s.Tally(p).Error
	}
	return count
}

// RefusesOnError reports whether a policy mutates requests and refuses those on which that fails.
func (s *Snapshot) RefusesOnError(p *policy.Policy) bool {
	mutates := slices.ContainsFunc(p.Rules, func(rule policy.Rule) bool {
		_, mutating := p.Route(rule)
		return rule.Job == policy.Mutates && mutating
	})
	// Kyverno itself decides this one, whatever the webhook's failure policy is.
	return mutates && p.FailurePolicy == "Fail" && !Gates(s).ForcesIgnore && s.Inert(p) == "" &&
		(p.Legacy() || !ReleaseOf(s, admission.Admission).Does(release.AdmitsMutationErrors))
}
