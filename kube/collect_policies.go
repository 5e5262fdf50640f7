package kube

import (
	"cmp"

	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/policy"
)

const (
	legacyGroup = "kyverno.io"
	celGroup    = "policies.kyverno.io"
)

var (
	legacyPolicies = []string{"clusterpolicies", "policies"}
	celPolicies    = []string{
		"validatingpolicies", "namespacedvalidatingpolicies", "imagevalidatingpolicies", "namespacedimagevalidatingpolicies",
		"mutatingpolicies", "namespacedmutatingpolicies", "generatingpolicies", "namespacedgeneratingpolicies",
	}
)

func collectPolicies(env *feed.Env) collector {
	policies := feed.NewGroup(env, policy.Decode, func(a, b *policy.Policy) int { return cmp.Compare(a.Name, b.Name) })
	return func(r *round) {
		template := feed.Spec{Fallback: r.options.Home}
		specs := append(r.served(Policies, template, legacyGroup, legacyPolicies...), r.served(Policies, template, celGroup, celPolicies...)...)
		gather(r, Policies, policies, specs...)
		r.Policies = policies.All()
	}
}
