package collect

import (
	"cmp"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/policy"
)

func collectPolicies(env *feed.Env) part {
	policies := feed.NewGroup(env, policy.Decode, func(a, b *policy.Policy) int { return cmp.Compare(a.Name, b.Name) })
	var (
		running release.Release
		read    map[*policy.Policy]*policy.Policy
	)
	return func(r *round) {
		template := feed.Spec{Fallback: r.scope.Home}
		specs := append(r.served(state.Policies, template, api.LegacyGroup, api.LegacyPolicies...),
			r.served(state.Policies, template, api.CELGroup, api.CELPolicies...)...)
		gather(r, state.Policies, policies, specs...)
		if now := state.ReleaseOf(r.Snapshot, admission.Admission); now != running {
			running, read = now, nil
		}
		// A policy that has not changed stays the same record.
		before := read
		read = make(map[*policy.Policy]*policy.Policy, len(before))
		r.Policies = lists.Map(policies.All(), func(p *policy.Policy) *policy.Policy {
			if read[p] = before[p]; read[p] == nil {
				read[p] = p.Under(running)
			}
			return read[p]
		})
	}
}
