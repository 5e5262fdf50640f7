package convert

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/match"
)

// The fields of these types are in the order in which people write them.

type manifest[S any] struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   metadata `json:"metadata"`
	Spec       S        `json:"spec"`
}

type metadata struct {
	Name        string            `json:"name"`
	Namespace   string            `json:"namespace,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

type validatingSpec struct {
	ValidationActions    []string           `json:"validationActions"`
	FailurePolicy        string             `json:"failurePolicy"`
	Evaluation           evaluation         `json:"evaluation,omitzero"`
	WebhookConfiguration webhookSettings    `json:"webhookConfiguration,omitzero"`
	Autogen              *autogen           `json:"autogen,omitempty"`
	MatchConstraints     constraints        `json:"matchConstraints"`
	MatchConditions      []match.Expression `json:"matchConditions,omitempty"`
	Variables            []match.Expression `json:"variables,omitempty"`
	Validations          []validation       `json:"validations"`
}

type evaluation struct {
	Admission  *toggle `json:"admission,omitempty"`
	Background *toggle `json:"background,omitempty"`
}

type toggle struct {
	Enabled bool `json:"enabled"`
}

// offUnless leaves out what is on, as that is the default.
func offUnless(enabled bool) *toggle {
	if enabled {
		return nil
	}
	return &toggle{}
}

type webhookSettings struct {
	TimeoutSeconds *int32 `json:"timeoutSeconds,omitempty"`
}

type autogen struct {
	PodControllers struct {
		Controllers []string `json:"controllers"`
	} `json:"podControllers"`
}

type constraints struct {
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	ResourceRules     []resourceRule        `json:"resourceRules"`
}

type resourceRule struct {
	APIGroups   []string `json:"apiGroups"`
	APIVersions []string `json:"apiVersions"`
	Operations  []string `json:"operations,omitempty"`
	Resources   []string `json:"resources"`
	Scope       string   `json:"scope,omitempty"`
}

type validation struct {
	Expression        string `json:"expression"`
	Message           string `json:"message,omitempty"`
	MessageExpression string `json:"messageExpression,omitempty"`
	Reason            string `json:"reason,omitempty"`
}

// notCarried are the starts of the keys that belong to the old object alone: those of its API, and of the tools that deliver it.
// A GitOps tool would take a copy that has them for its own, and prune it.
var notCarried = []string{
	"kubectl.kubernetes.io/", "kytop/reloaded", "pod-policies.kyverno.io/", "policies.kyverno.io/minversion", "kyverno.io/kyverno-version",
	"kyverno.io/kubernetes-version", "app.kubernetes.io/managed-by", "app.kubernetes.io/instance", "meta.helm.sh/", "helm.sh/",
	"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance", "kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/",
	"resourceset.fluxcd.controlplane.io/",
}

// successor is the metadata of an object that takes another's place.
func successor(old metav1.ObjectMeta, name string, origin map[string]string) metadata {
	carried := func(entries map[string]string) map[string]string {
		kept := map[string]string{}
		for key, value := range entries {
			if !slices.ContainsFunc(notCarried, func(start string) bool { return strings.HasPrefix(key, start) }) {
				kept[key] = value
			}
		}
		return kept
	}
	annotations := carried(old.Annotations)
	maps.Copy(annotations, origin)
	return metadata{Name: name, Namespace: old.Namespace, Labels: carried(old.Labels), Annotations: annotations}
}
