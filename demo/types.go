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
	{APIVersion: "v1", Kind: "Namespace", Plural: "namespaces", short: "ns"},
	{APIVersion: "v1", Kind: "Node", Plural: "nodes", short: "no"},
	{APIVersion: "v1", Kind: "Pod", Plural: "pods", Namespaced: true, short: "po"},
	{APIVersion: "v1", Kind: "Service", Plural: "services", Namespaced: true, short: "svc"},
	{APIVersion: "v1", Kind: "ConfigMap", Plural: "configmaps", Namespaced: true, short: "cm"},
	{APIVersion: "v1", Kind: "Secret", Plural: "secrets", Namespaced: true},
	{APIVersion: "v1", Kind: "PersistentVolumeClaim", Plural: "persistentvolumeclaims", Namespaced: true, short: "pvc"},
	{APIVersion: "v1", Kind: "Event", Plural: "events", Namespaced: true, short: "ev"},
	{APIVersion: "apps/v1", Kind: "Deployment", Plural: "deployments", Namespaced: true, short: "deploy"},
	{APIVersion: "apps/v1", Kind: "ReplicaSet", Plural: "replicasets", Namespaced: true, short: "rs"},
	{APIVersion: "apps/v1", Kind: "DaemonSet", Plural: "daemonsets", Namespaced: true, short: "ds"},
	{APIVersion: "batch/v1", Kind: "Job", Plural: "jobs", Namespaced: true},
	{APIVersion: "batch/v1", Kind: "CronJob", Plural: "cronjobs", Namespaced: true, short: "cj"},
	{APIVersion: "policy/v1", Kind: "PodDisruptionBudget", Plural: "poddisruptionbudgets", Namespaced: true, short: "pdb"},
	{APIVersion: "coordination.k8s.io/v1", Kind: "Lease", Plural: "leases", Namespaced: true},
	{APIVersion: "discovery.k8s.io/v1", Kind: "EndpointSlice", Plural: "endpointslices", Namespaced: true},
	{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "ClusterRole", Plural: "clusterroles"},
	{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "ClusterRoleBinding", Plural: "clusterrolebindings"},
	{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "Role", Plural: "roles", Namespaced: true},
	{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "RoleBinding", Plural: "rolebindings", Namespaced: true},
	{
		APIVersion: "admissionregistration.k8s.io/v1",
		Kind:       "ValidatingWebhookConfiguration",
		Plural:     "validatingwebhookconfigurations",
	},
	{
		APIVersion: "admissionregistration.k8s.io/v1",
		Kind:       "MutatingWebhookConfiguration",
		Plural:     "mutatingwebhookconfigurations",
	},
	{
		APIVersion: "apiextensions.k8s.io/v1",
		Kind:       "CustomResourceDefinition",
		Plural:     "customresourcedefinitions",
		short:      "crd",
	},
	{APIVersion: "apiregistration.k8s.io/v1", Kind: "APIService", Plural: "apiservices"},
	{APIVersion: "metrics.k8s.io/v1beta1", Kind: "PodMetrics", Plural: "pods", Namespaced: true},
	{APIVersion: "kyverno.io/v1", Kind: "ClusterPolicy", Plural: "clusterpolicies", short: "cpol"},
	{APIVersion: "kyverno.io/v1", Kind: "Policy", Plural: "policies", Namespaced: true, short: "pol"},
	{APIVersion: "kyverno.io/v2", Kind: "ClusterCleanupPolicy", Plural: "clustercleanuppolicies", short: "ccleanpol"},
	{APIVersion: "kyverno.io/v2", Kind: "CleanupPolicy", Plural: "cleanuppolicies", Namespaced: true, short: "cleanpol"},
	{APIVersion: "kyverno.io/v2", Kind: "PolicyException", Plural: "policyexceptions", Namespaced: true, short: "polex"},
	{APIVersion: "kyverno.io/v2", Kind: "UpdateRequest", Plural: "updaterequests", Namespaced: true, short: "ur"},
	{APIVersion: "kyverno.io/v2", Kind: "GlobalContextEntry", Plural: "globalcontextentries"},
	{APIVersion: "reports.kyverno.io/v1", Kind: "EphemeralReport", Plural: "ephemeralreports", Namespaced: true},
	{APIVersion: "reports.kyverno.io/v1", Kind: "ClusterEphemeralReport", Plural: "clusterephemeralreports"},
	{APIVersion: "policies.kyverno.io/v1", Kind: "ValidatingPolicy", Plural: "validatingpolicies", short: "vpol"},
	{
		APIVersion: "policies.kyverno.io/v1",
		Kind:       "NamespacedValidatingPolicy",
		Plural:     "namespacedvalidatingpolicies",
		Namespaced: true,
		short:      "nvpol",
	},
	{
		APIVersion: "policies.kyverno.io/v1",
		Kind:       "ImageValidatingPolicy",
		Plural:     "imagevalidatingpolicies",
		short:      "ivpol",
	},
	{
		APIVersion: "policies.kyverno.io/v1",
		Kind:       "NamespacedImageValidatingPolicy",
		Plural:     "namespacedimagevalidatingpolicies",
		Namespaced: true,
	},
	{APIVersion: "policies.kyverno.io/v1", Kind: "MutatingPolicy", Plural: "mutatingpolicies", short: "mpol"},
	{
		APIVersion: "policies.kyverno.io/v1",
		Kind:       "NamespacedMutatingPolicy",
		Plural:     "namespacedmutatingpolicies",
		Namespaced: true,
	},
	{APIVersion: "policies.kyverno.io/v1", Kind: "GeneratingPolicy", Plural: "generatingpolicies", short: "gpol"},
	{
		APIVersion: "policies.kyverno.io/v1",
		Kind:       "NamespacedGeneratingPolicy",
		Plural:     "namespacedgeneratingpolicies",
		Namespaced: true,
	},
	{APIVersion: "policies.kyverno.io/v1", Kind: "DeletingPolicy", Plural: "deletingpolicies", short: "dpol"},
	{
		APIVersion: "policies.kyverno.io/v1",
		Kind:       "NamespacedDeletingPolicy",
		Plural:     "namespaceddeletingpolicies",
		Namespaced: true,
	},
	{APIVersion: "policies.kyverno.io/v1", Kind: "PolicyException", Plural: "policyexceptions", Namespaced: true},
	{APIVersion: "wgpolicyk8s.io/v1alpha2", Kind: "PolicyReport", Plural: "policyreports", Namespaced: true, short: "polr"},
	{APIVersion: "wgpolicyk8s.io/v1alpha2", Kind: "ClusterPolicyReport", Plural: "clusterpolicyreports", short: "cpolr"},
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
