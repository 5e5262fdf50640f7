package ask

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
)

// impersonated is a user with the groups that the API server gives to one who is impersonated.
func impersonated(name string, groups []string) *expr.User {
	if account, is := strings.CutPrefix(name, "system:serviceaccount:"); is && len(groups) == 0 {
		namespace, _, _ := strings.Cut(account, ":")
		groups = []string{"system:serviceaccounts", "system:serviceaccounts:" + namespace}
	}
	if !slices.Contains(groups, "system:authenticated") {
		groups = append(slices.Clone(groups), "system:authenticated")
	}
	return &expr.User{Name: name, Groups: groups}
}

// self is nil if the server will not say who kytop's user is.
func (a Asker) self(ctx context.Context) *expr.User {
	if info := a.Env.Client.WhoAmI(ctx); info.Username != "" {
		return &expr.User{Name: info.Username, Groups: info.Groups}
	}
	return nil
}

// roleReader reads the bindings once, and only if some policy depends on roles. What it returns adds them to a user.
func (a Asker) roleReader(ctx context.Context) func(user *expr.User, namespace string) *expr.User {
	needed := state.ReadsRoles(a.Snapshot)
	read := sync.OnceValues(func() (all []*rbacv1.RoleBinding, err error) {
		for _, resource := range []string{"clusterrolebindings", "rolebindings"} {
			collection := plan.Ref{APIVersion: rbacv1.SchemeGroupVersion.String(), Resource: resource}
			found, err := api.ListAll(ctx, a.Env.Client, collection, func(_ plan.Ref, raw []byte) (*rbacv1.RoleBinding, error) {
				binding := &rbacv1.RoleBinding{}
				return binding, json.Unmarshal(raw, binding)
			})
			if err != nil {
				return nil, err
			}
			all = append(all, found...)
		}
		return all, nil
	})
	return func(user *expr.User, namespace string) *expr.User {
		if user == nil {
			return nil
		}
		unread := *user
		unread.RolesUnread = "the role bindings were not read"
		if !needed {
			return &unread
		}
		bindings, err := read()
		if err != nil {
			unread.RolesUnread = "the role bindings cannot be listed"
			return &unread
		}
		return withRoles(*user, bindings, namespace, state.ReleaseOf(a.Snapshot, admission.Admission))
	}
}

// withRoles counts as Kyverno does: a Role wherever it is bound, and a ClusterRole if that is everywhere or in the request's namespace.
func withRoles(user expr.User, bindings []*rbacv1.RoleBinding, namespace string, running release.Release) *expr.User {
	for _, binding := range bindings {
		isUser := func(subject rbacv1.Subject) bool {
			switch subject.Kind {
			case rbacv1.ServiceAccountKind:
				return user.Name == "system:serviceaccount:"+cmp.Or(subject.Namespace, binding.Namespace)+":"+subject.Name
			case rbacv1.GroupKind:
				return slices.Contains(user.Groups, subject.Name)
			}
			return subject.Name == user.Name
		}
		switch {
		case !slices.ContainsFunc(binding.Subjects, isUser):
		case binding.RoleRef.Kind == "Role":
			user.Roles = append(user.Roles, binding.Namespace+":"+binding.RoleRef.Name)
		case binding.Namespace == "" || binding.Namespace == namespace || running.Does(release.CountsRolesOfAnyNamespace):
			user.ClusterRoles = append(user.ClusterRoles, binding.RoleRef.Name)
		case running.May(release.CountsRolesOfAnyNamespace):
			user.RolesUnread = running.Says(release.CountsRolesOfAnyNamespace)
		}
	}
	slices.Sort(user.Roles)
	slices.Sort(user.ClusterRoles)
	user.Roles, user.ClusterRoles = slices.Compact(user.Roles), slices.Compact(user.ClusterRoles)
	return &user
}
