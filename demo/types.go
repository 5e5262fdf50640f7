package demo

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// resource is a type that the demo serves.
type resource struct {
	APIVersion, Kind, Plural string
	Namespaced               bool
	short                    string
}

func (r *resource) Group() string {
	group, _, _ := strings.Cut(r.APIVersion, "/")
	return strings.TrimPrefix(group, "v1")
}

func (r *resource) Version() string { return r.APIVersion[strings.Index(r.APIVersion, "/")+1:] }

func (r *resource) custom() bool {
	return strings.HasSuffix(r.Group(), "kyverno.io") || r.Group() == "wgpolicyk8s.io"
}

var resources = []*resource{
	{"v1", "Namespace", "namespaces", false, "ns"},
	{"v1", "Node", "nodes", false, "no"},
	{"v1", "Pod", "pods", true, "po"},
	{"v1", "Service", "services", true, "svc"},
	{"v1", "ConfigMap", "configmaps", true, "cm"},
	{"v1", "Secret", "secrets", true, ""},
	{"v1", "PersistentVolumeClaim", "persistentvolumeclaims", true, "pvc"},
	{"v1", "Event", "events", true, "ev"},
	{"apps/v1", "Deployment", "deployments", true, "deploy"},
	{"apps/v1", "ReplicaSet", "replicasets", true, "rs"},
	{"apps/v1", "DaemonSet", "daemonsets", true, "ds"},
	{"batch/v1", "Job", "jobs", true, ""},
	{"batch/v1", "CronJob", "cronjobs", true, "cj"},
	{"policy/v1", "PodDisruptionBudget", "poddisruptionbudgets", true, "pdb"},
	{"coordination.k8s.io/v1", "Lease", "leases", true, ""},
	{"discovery.k8s.io/v1", "EndpointSlice", "endpointslices", true, ""},
	{"rbac.authorization.k8s.io/v1", "ClusterRole", "clusterroles", false, ""},
	{"rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "clusterrolebindings", false, ""},
	{"rbac.authorization.k8s.io/v1", "Role", "roles", true, ""},
	{"rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings", true, ""},
	{"admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "validatingwebhookconfigurations", false, ""},
	{"admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations", false, ""},
	{"apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", false, "crd"},
	{"apiregistration.k8s.io/v1", "APIService", "apiservices", false, ""},
	{"metrics.k8s.io/v1beta1", "PodMetrics", "pods", true, ""},
	{"kyverno.io/v1", "ClusterPolicy", "clusterpolicies", false, "cpol"},
	{"kyverno.io/v1", "Policy", "policies", true, "pol"},
	{"kyverno.io/v2", "ClusterCleanupPolicy", "clustercleanuppolicies", false, "ccleanpol"},
	{"kyverno.io/v2", "CleanupPolicy", "cleanuppolicies", true, "cleanpol"},
	{"kyverno.io/v2", "PolicyException", "policyexceptions", true, "polex"},
	{"kyverno.io/v2", "UpdateRequest", "updaterequests", true, "ur"},
	{"kyverno.io/v2", "GlobalContextEntry", "globalcontextentries", false, ""},
	{"reports.kyverno.io/v1", "EphemeralReport", "ephemeralreports", true, ""},
	{"reports.kyverno.io/v1", "ClusterEphemeralReport", "clusterephemeralreports", false, ""},
	{"policies.kyverno.io/v1", "ValidatingPolicy", "validatingpolicies", false, "vpol"},
	{"policies.kyverno.io/v1", "NamespacedValidatingPolicy", "namespacedvalidatingpolicies", true, "nvpol"},
	{"policies.kyverno.io/v1", "ImageValidatingPolicy", "imagevalidatingpolicies", false, "ivpol"},
	{"policies.kyverno.io/v1", "NamespacedImageValidatingPolicy", "namespacedimagevalidatingpolicies", true, ""},
	{"policies.kyverno.io/v1", "MutatingPolicy", "mutatingpolicies", false, "mpol"},
	{"policies.kyverno.io/v1", "NamespacedMutatingPolicy", "namespacedmutatingpolicies", true, ""},
	{"policies.kyverno.io/v1", "GeneratingPolicy", "generatingpolicies", false, "gpol"},
	{"policies.kyverno.io/v1", "NamespacedGeneratingPolicy", "namespacedgeneratingpolicies", true, ""},
	{"policies.kyverno.io/v1", "DeletingPolicy", "deletingpolicies", false, "dpol"},
	{"policies.kyverno.io/v1", "NamespacedDeletingPolicy", "namespaceddeletingpolicies", true, ""},
	{"policies.kyverno.io/v1", "PolicyException", "policyexceptions", true, ""},
	{"wgpolicyk8s.io/v1alpha2", "PolicyReport", "policyreports", true, "polr"},
	{"wgpolicyk8s.io/v1alpha2", "ClusterPolicyReport", "clusterpolicyreports", false, "cpolr"},
}

// typeOf finds a type by its kind or plural, in one API version or the first that has it.
func typeOf(apiVersion, name string) *resource {
	for _, r := range resources {
		if (apiVersion == "" || r.APIVersion == apiVersion) && (r.Kind == name || r.Plural == name) {
			return r
		}
	}
	return nil
}

// serves reports whether a type is built in or has its CRD.
func (c *Cluster) serves(r *resource) bool {
	return r != nil && (!r.custom() || c.objects[named("CustomResourceDefinition", "", r.Plural+"."+r.Group())] != nil)
}

func (c *Cluster) groupList() metav1.APIGroupList {
	var list metav1.APIGroupList
	for _, r := range resources {
		if r.Group() == "" || !c.serves(r) {
			continue
		}
		version := metav1.GroupVersionForDiscovery{GroupVersion: r.APIVersion, Version: r.Version()}
		if last := len(list.Groups) - 1; last < 0 || list.Groups[last].Name != r.Group() {
			list.Groups = append(list.Groups, metav1.APIGroup{Name: r.Group(), PreferredVersion: version})
		}
		if group := &list.Groups[len(list.Groups)-1]; !slices.Contains(group.Versions, version) {
			group.Versions = append(group.Versions, version)
		}
	}
	return list
}

func (c *Cluster) resourceList(apiVersion string) metav1.APIResourceList {
	list := metav1.APIResourceList{GroupVersion: apiVersion}
	for _, r := range resources {
		if r.APIVersion != apiVersion || !c.serves(r) {
			continue
		}
		verbs := []string{"get", "list", "watch", "create", "patch", "delete"}
		if r.Kind == "PodMetrics" {
			verbs = verbs[:2]
		}
		list.APIResources = append(list.APIResources, metav1.APIResource{
			Name: r.Plural, Kind: r.Kind, Namespaced: r.Namespaced, Verbs: verbs, ShortNames: strings.Fields(r.short),
		})
	}
	return list
}
