package collect

import (
	"cmp"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/policy"
)

func collectPolicies(env *feed.Env) part {
	policies := feed.NewGroup(env, policy.Decode, func(a, b *policy.Policy) int { return cmp.Compare(a.Name, b.Name) })
	return func(r *round) {
		template := feed.Spec{Fallback: r.scope.Home}
		specs := append(r.served(state.Policies, template, api.LegacyGroup, api.LegacyPolicies...),
			r.served(state.Policies, template, api.CELGroup, api.CELPolicies...)...)
		gather(r, state.Policies, policies, specs...)
		r.Policies = policies.All()
	}
}
