package convert

import (
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/shape"
	"github.com/kytop/kytop/kube/policy"
)

// boundTo mirrors userinfo.GetRoleRef, for a term's roles and clusterRoles. A request in CEL carries neither, so it reads the bindings.
func (b builder) boundTo(term match.Term, isMatch bool) *c.Expr {
	switch {
	case len(term.Roles)+len(term.ClusterRoles) == 0:
		return c.True
	case b.owner != ofRule || b.job != policy.Validates || b.confined:
		return b.unsupported("a match on roles or clusterRoles, which a request in CEL does not carry")
	// The old object is matched for a user without roles.
	case b.asOld:
		return c.False
	}
	b.differs("A request in CEL carries no roles, so the new policy asks the API server for the bindings, which Kyverno had " +
		"in a cache. If that call fails, Deny refuses the request. Match on subjects instead, if you can.")
	b.note("Kyverno's admission controller lists rolebindings and clusterrolebindings for it, which its chart allows.")
	hasRole, hasClusterRole := c.True, c.True
	if len(term.Roles) > 0 {
		var each []*c.Expr
		for _, role := range term.Roles {
			namespace, name, _ := strings.Cut(role, ":")
			each = append(each, c.And(c.Bool(namespace != ""), b.isBound("RoleBinding", c.Text(namespace), "Role", []string{name})))
		}
		hasRole = c.Or(each...)
	}
	if len(term.ClusterRoles) > 0 {
		// A RoleBinding counts in the request's namespace alone, or on some releases in any.
		here, counts := b.namespace().orZero(), b.namespace().present
		if b.release.Does(release.CountsRolesOfAnyNamespace) {
			here, counts = c.Text(""), c.True
		}
		hasClusterRole = c.Or(b.isBound("ClusterRoleBinding", c.Text(""), "ClusterRole", term.ClusterRoles),
			c.And(counts, b.isBound("RoleBinding", here, "ClusterRole", term.ClusterRoles)))
	}
	// A scan has no user, and a rule's match then takes everyone.
	return c.If(username().present, c.And(hasRole, hasClusterRole), c.Bool(isMatch))
}

// isBound holds if some binding gives the user one of some roles.
func (b builder) isBound(bindingKind string, namespace *c.Expr, roleKind string, names []string) *c.Expr {
	call := b.resourceCall("List", c.Text(rbacv1.SchemeGroupVersion.String()), c.Text(strings.ToLower(bindingKind)+"s"), namespace)
	kind := shape.Kind{Group: rbacv1.GroupName, Name: bindingKind, Versions: []string{rbacv1.SchemeGroupVersion.Version}}
	bindings := nonNull(shape.ListOf(shape.Object([]shape.Kind{kind})), c.Field(loose(call), "items"))
	bindings.name = "bindings"
	return b.exists(bindings, func(binding value) *c.Expr {
		role := c.Field(binding.cel, "roleRef")
		isRole := c.Or(c.Bool(bindingKind == "ClusterRoleBinding"), c.Equal(c.Field(role, "kind"), c.Text(roleKind)))
		return c.And(isRole, c.In(c.Field(role, "name"), c.Texts(names)), b.exists(binding.field("subjects"), func(subject value) *c.Expr {
			is := func(kind string) *c.Expr { return c.Equal(c.Field(subject.cel, "kind"), c.Text(kind)) }
			name, home := c.Field(subject.cel, "name"), c.Field(subject.cel, "namespace")
			if bindingKind == "RoleBinding" {
				home = orElse(subject.field("namespace"), c.Field(c.Field(binding.cel, "metadata"), "namespace"))
			}
			return c.Or(
				c.And(is(rbacv1.UserKind), c.Equal(name, username().cel)),
				c.And(is(rbacv1.GroupKind), c.In(name, groups().orZero())),
				c.And(is(rbacv1.ServiceAccountKind), c.Equal(c.Plus(c.Text(serviceAccountPrefix), home, c.Text(":"), name), username().cel)))
		}))
	})
}
