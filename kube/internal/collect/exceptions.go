package collect

import (
	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/state"
)

func collectExceptions(env *feed.Env) part {
	exceptions := feed.NewGroup(env, exception.Decode, nil)
	return func(r *round) {
		template := feed.Spec{Fallback: r.scope.Home}
		gather(r, state.Exceptions, exceptions, append(r.served(state.Exceptions, template, api.LegacyGroup, "policyexceptions"),
			r.served(state.Exceptions, template, api.CELGroup, "policyexceptions")...)...)
		r.Exceptions = exceptions.All()
	}
}
