package rbac

import (
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/plan"
)

const cleanupRole = "kyverno:cleanup-controller:kytop"

func rule(group, resources, verbs string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: strings.Fields(resources), Verbs: strings.Fields(verbs)}
}

func kind(name string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: name}
}

func render[T any](object T) string { return plan.YAML(plan.Value(object)) }

// CleanupRole is the YAML that lets the account delete the wanted types. It joins the live
// aggregation rule by its labels, or comes with a binding where there is none.
func (a Account) CleanupRole(wanted []plan.Ref) string {
	groups := map[string][]string{}
	for _, resource := range wanted {
		groups[resource.Group()] = append(groups[resource.Group()], resource.Resource)
	}
	// Applying this replaces an earlier one, which must not lose what that granted.
	if earlier := a.find("ClusterRole", "", cleanupRole); earlier != nil {
		for _, old := range earlier.rules {
			for _, group := range old.APIGroups {
				groups[group] = append(groups[group], old.Resources...)
			}
		}
	}
	role := rbacv1.ClusterRole{
		TypeMeta:   kind("ClusterRole"),
		ObjectMeta: metav1.ObjectMeta{Name: cleanupRole, Labels: a.aggregationLabels()},
	}
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		slices.Sort(groups[group])
		role.Rules = append(role.Rules, rule(group, strings.Join(slices.Compact(groups[group]), " "), "list watch delete"))
	}
	if role.Labels != nil {
		return render(role)
	}
	return render(role) + "---\n" + render(a.bindingTo(role))
}

func (a Account) bindingTo(role rbacv1.ClusterRole) rbacv1.ClusterRoleBinding {
	return rbacv1.ClusterRoleBinding{
		TypeMeta: kind("ClusterRoleBinding"), ObjectMeta: role.ObjectMeta,
		RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role.Name},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: a.Namespace, Name: a.Name}},
	}
}

// aggregationLabels never picks a role that others hold too, such as view: delete rights would reach them all.
func (a Account) aggregationLabels() map[string]string {
	for _, binding := range a.bindings() {
		role := a.find(binding.role.Kind, "", binding.role.Name)
		if role == nil || binding.ref.Namespace != "" || !strings.Contains(role.ref.Name, "cleanup") {
			continue
		}
		for _, selector := range role.aggregation {
			if len(selector.MatchLabels) > 0 && len(selector.MatchExpressions) == 0 {
				return selector.MatchLabels
			}
		}
	}
	return nil
}
