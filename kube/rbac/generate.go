package rbac

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/plan"
)

// GenerateRole is the YAML of a ClusterRole that gives the background controller some verbs on a type.
// It has a binding of its own, since the labels that the chart aggregates by differ between releases.
func (a Account) GenerateRole(resource plan.Ref, verbs []string) string {
	// Synchronizing and cloning watch the type as well.
	verbs = slices.Compact(slices.Sorted(slices.Values(slices.Concat(verbs, []string{"list", "watch"}))))
	return a.boundRole("background-controller", resource, verbs)
}

// ReportsRole is the same for the reports controller, which only reads.
func (a Account) ReportsRole(resource plan.Ref) string {
	return a.boundRole("reports-controller", resource, []string{"get", "list", "watch"})
}

// A role's name may hold neither a subresource's slash nor, in a shell, a wildcard.
var inRoleName = strings.NewReplacer("/", "-", "*", "all")

func (a Account) boundRole(component string, resource plan.Ref, verbs []string) string {
	name := metav1.ObjectMeta{Name: "kyverno:" + component + ":kytop-" + inRoleName.Replace(resource.GroupResource())}
	role := rbacv1.ClusterRole{
		TypeMeta:   kind("ClusterRole"),
		ObjectMeta: name,
		Rules:      []rbacv1.PolicyRule{rule(resource.Group(), resource.Resource, strings.Join(verbs, " "))},
	}
	return render(role) + "---\n" + render(a.bindingTo(role))
}
