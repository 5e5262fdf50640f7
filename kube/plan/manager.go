package plan

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var fluxKinds = [][2]string{
	{"kustomize.toolkit.fluxcd.io", "Kustomization"},
	{"helm.toolkit.fluxcd.io", "HelmRelease"},
	{"resourceset.fluxcd.controlplane.io", "ResourceSet"},
}

var fieldManagers = map[string]string{
	"kustomize-controller":          "Flux (kustomize-controller)",
	"helm-controller":               "Flux (helm-controller)",
	"argocd-controller":             "Argo CD",
	"argocd-application-controller": "Argo CD",
	"helm":                          "Helm",
}

// managerOf asks Flux and Argo CD before Helm, since both leave Helm's marks when they render a chart.
func managerOf(meta *metav1.ObjectMeta) string {
	for _, flux := range fluxKinds {
		if name := meta.Labels[flux[0]+"/name"]; name != "" {
			return "Flux " + flux[1] + " " + Ref{Namespace: meta.Labels[flux[0]+"/namespace"], Name: name}.Key()
		}
	}
	tracked, _, _ := strings.Cut(meta.Annotations["argocd.argoproj.io/tracking-id"], ":")
	if app := cmp.Or(tracked, meta.Labels["argocd.argoproj.io/instance"]); app != "" {
		return "Argo CD application " + app
	}
	if release := meta.Annotations["meta.helm.sh/release-name"]; release != "" {
		return "Helm release " + release
	}
	for _, entry := range meta.ManagedFields {
		if manager := fieldManagers[entry.Manager]; manager != "" {
			return manager
		}
	}
	// Pods inherit this label from their template without being Helm's.
	if meta.Labels["app.kubernetes.io/managed-by"] == "Helm" && len(meta.OwnerReferences) == 0 {
		return "Helm"
	}
	return ""
}
