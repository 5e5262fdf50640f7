package rbac

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/match"
)

const webhooks = "validatingwebhookconfigurations mutatingwebhookconfigurations"

// ownRole is the rights that kytop needs for one type of user.
func ownRole(operator, allKinds bool) []rbacv1.PolicyRule {
	const read = "get list watch"
	workloads := []rbacv1.PolicyRule{
		rule("", "namespaces pods services configmaps", read),
		rule("apps", "deployments replicasets daemonsets statefulsets", read),
		rule("batch", "jobs cronjobs", read),
	}
	rules := append(slices.Clone(workloads),
		rule("", "events", read),
		rule("", "pods/log", "get"),
		rule("admissionregistration.k8s.io", webhooks, read),
		rule("apiextensions.k8s.io", "customresourcedefinitions", read),
		rule("apiregistration.k8s.io", "apiservices", "list watch"),
		rule("coordination.k8s.io", "leases", "list watch"),
		rule("discovery.k8s.io", "endpointslices", "list watch"),
		rule("policy", "poddisruptionbudgets", "list watch"),
		rule("metrics.k8s.io", "pods", "list"),
		rule(rbacv1.GroupName, "clusterroles clusterrolebindings roles rolebindings", "list watch"),
		rule("authorization.k8s.io", "subjectaccessreviews", "create"),
	)
	for _, group := range []string{"kyverno.io", "policies.kyverno.io", "reports.kyverno.io", "wgpolicyk8s.io", "openreports.io"} {
		rules = append(rules, rule(group, "*", read))
	}
	if allKinds {
		rules = append(rules, rule("*", "*", read))
	}
	if !operator {
		return rules
	}
	for _, each := range workloads {
		each.Verbs = []string{"patch", "delete"}
		rules = append(rules, each)
	}
	rules = append(rules,
		rule("kyverno.io", "clusterpolicies policies policyexceptions cleanuppolicies clustercleanuppolicies globalcontextentries",
			"create patch delete"),
		rule("policies.kyverno.io", "*", "create patch delete"),
		rule("admissionregistration.k8s.io", webhooks, "create delete"),
	)
	if allKinds {
		rules = append(rules, rule("*", "*", "patch delete"))
	}
	return rules
}

// OwnRole is the YAML of a ClusterRole for kytop's users. Without allKinds it cannot read Secrets,
// and so sees TTLs only on the types that it lists.
func OwnRole(operator, allKinds bool) string { return renderOwn(operator, ownRole(operator, allKinds)) }

func renderOwn(operator bool, rules []rbacv1.PolicyRule) string {
	name := "kytop-viewer"
	if operator {
		name = "kytop-operator"
	}
	return render(rbacv1.ClusterRole{
		TypeMeta:   kind("ClusterRole"),
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Rules:      rules,
	})
}

// OwnRoleWithTraffic is OwnRole, with the rights to read Kyverno's metrics and the API server's.
func OwnRoleWithTraffic(operator, allKinds bool) string {
	return renderOwn(operator, append(ownRole(operator, allKinds),
		rule("", "pods/proxy", "get"),
		rbacv1.PolicyRule{NonResourceURLs: []string{"/metrics"}, Verbs: []string{"get"}}))
}

// ViewerLists reports whether the viewer role, without all kinds, lets its user list a type such as "cronjobs.batch".
func ViewerLists(groupResource string) bool {
	resource, group, _ := strings.Cut(groupResource, ".")
	return slices.ContainsFunc(ownRole(false, false), func(rule rbacv1.PolicyRule) bool {
		return rule.APIGroups[0] == group && match.AnyName(rule.Resources, resource) && slices.Contains(rule.Verbs, "list")
	})
}
