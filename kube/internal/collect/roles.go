package collect

import (
	"strings"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/rbac"
)

func collectRoles(env *feed.Env) part {
	roles := feed.NewGroup(env, rbac.Decode, nil)
	var specs []feed.Spec
	for _, kind := range []string{"ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"} {
		specs = append(specs, feed.Spec{
			Resource: api.Builtin("rbac.authorization.k8s.io/v1", kind, strings.ToLower(kind)+"s", !strings.HasPrefix(kind, "Cluster")),
		})
	}
	return func(r *round) {
		r.rolesChanged = len(gather(r, state.Roles, roles, specs...)) > 0
		r.Roles = roles.All()
	}
}
