package admission

import (
	"cmp"
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/cert"
	"k8s.io/utils/ptr"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
)

// Configuration is one of Kyverno's validating or mutating webhook configurations.
type Configuration struct {
	plan.Meta
	Webhooks []Webhook
	// AKSExempt means that the annotation which stops AKS rewriting selectors is set.
	AKSExempt bool
}

// ForResources reports whether this is one of the two configurations that apply policies.
func (c *Configuration) ForResources() bool {
	return strings.HasPrefix(c.Name, "kyverno-resource-")
}

// Webhook is one entry of a configuration.
type Webhook struct {
	Configuration *Configuration
	Name          string
	FailsClosed   bool
	Timeout       time.Duration
	// Service is where requests go. It has no name when they go to a URL.
	Service plan.Ref
	// CAExpires is when the last certificate in the bundle lapses, or zero if there is none.
	CAExpires         time.Time
	NamespaceSelector *metav1.LabelSelector
	// Conditional means that an object selector or match conditions narrow it further.
	Conditional bool
	Backend     Backend
	// Path is what the API server calls. For the newer kinds it names the policies that Kyverno then applies.
	Path            string
	ObjectSelector  *metav1.LabelSelector
	Rules           []match.ResourceRule
	MatchConditions []match.Expression
	// CallError is how a probe failed to call it. Its Backend is then down, however ready its endpoints look.
	CallError string
	// badBundle says what is wrong with the caBundle, short of having expired.
	badBundle string
	// peer is the same for webhooks that are called at one address and trust the same CAs.
	peer    string
	selects labels.Selector
}

// DecodeConfiguration returns nil for one that is not Kyverno's. Early releases did not label theirs.
func DecodeConfiguration(kind plan.Ref, raw []byte) (*Configuration, error) {
	var wire admissionv1.ValidatingWebhookConfiguration
	if err := json.Unmarshal(raw, &wire); err != nil {
		return nil, err
	}
	named := strings.HasPrefix(wire.Name, "kyverno-") && strings.HasSuffix(wire.Name, "-webhook-cfg")
	if !named && wire.Labels["webhook.kyverno.io/managed-by"] != "kyverno" {
		return nil, nil
	}
	config := &Configuration{
		Meta:      plan.MetaOf(kind, &wire.ObjectMeta),
		AKSExempt: wire.Annotations["admissions.enforcer/disabled"] == "true",
	}
	for _, from := range wire.Webhooks {
		hook := Webhook{
			Configuration:     config,
			Name:              from.Name,
			FailsClosed:       ptr.Deref(from.FailurePolicy, admissionv1.Fail) == admissionv1.Fail,
			Timeout:           time.Duration(ptr.Deref(from.TimeoutSeconds, 10)) * time.Second,
			CAExpires:         lastExpiry(from.ClientConfig.CABundle),
			NamespaceSelector: from.NamespaceSelector,
			Conditional:       len(from.MatchConditions) > 0 || from.ObjectSelector.Size() > 0,
			Backend:           BackendExternal,
			selects:           match.Compile(cmp.Or(from.NamespaceSelector, &metav1.LabelSelector{})),
			ObjectSelector:    from.ObjectSelector,
		}
		for _, condition := range from.MatchConditions {
			hook.MatchConditions = append(hook.MatchConditions, match.Expression(condition))
		}
		for _, rule := range from.Rules {
			hook.Rules = append(hook.Rules, resourceRule(rule))
		}
		hook.readClient(from.ClientConfig)
		config.Webhooks = append(config.Webhooks, hook)
	}
	return config, nil
}

func (w *Webhook) readClient(client admissionv1.WebhookClientConfig) {
	if service := client.Service; service != nil {
		w.Service = plan.Ref{APIVersion: "v1", Kind: "Service", Resource: "services", Namespace: service.Namespace, Name: service.Name}
		w.Backend = BackendUnknown
		w.Path = ptr.Deref(service.Path, "")
		w.peer = w.Service.Key()
	} else if address, err := url.Parse(ptr.Deref(client.URL, "")); err == nil {
		w.Path, w.peer = address.Path, address.Host
	}
	w.peer += fmt.Sprintf(" %x", sha256.Sum256(client.CABundle))
	switch {
	case len(client.CABundle) > 0 && w.CAExpires.IsZero():
		w.badBundle = "its caBundle is not a certificate"
	// A URL may have a certificate that the API server trusts already. A Service's name cannot.
	case len(client.CABundle) == 0 && client.Service != nil:
		w.badBundle = "it has no caBundle"
	}
}

// lastExpiry takes the latest, because a bundle holds the old and the new CA during rotation.
func lastExpiry(bundle []byte) time.Time {
	certificates, err := cert.ParseCertsPEM(bundle)
	if err != nil {
		return time.Time{}
	}
	return slices.MaxFunc(certificates, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }).NotAfter
}

// FailurePolicy is "Fail" or "Ignore".
func (w Webhook) FailurePolicy() string {
	if w.FailsClosed {
		return "Fail"
	}
	return "Ignore"
}

// Mutating reports whether the webhook may change objects.
func (w Webhook) Mutating() bool { return w.Configuration.Kind == "MutatingWebhookConfiguration" }

// Family is the prefix that tells which policy kinds a resource webhook serves,
// such as "vpol". It is empty for ClusterPolicy and Policy.
func (w Webhook) Family() string {
	if prefix, _, _ := strings.Cut(w.Name, "."); strings.HasSuffix(prefix, "pol") {
		return strings.TrimPrefix(prefix, "n")
	}
	return ""
}

// Broken says why the API server cannot call the webhook, or is empty.
func (w Webhook) Broken(now time.Time) string {
	switch {
	case w.Backend == BackendMissing:
		return "Service " + w.Service.Key() + " is gone"
	case w.CallError != "":
		return "the API server cannot call the webhook, as " + CauseOf(w.CallError).String()
	case w.Backend == BackendDown:
		return "Service " + w.Service.Key() + " has no ready endpoint"
	case w.badBundle != "":
		return w.badBundle
	case !w.CAExpires.IsZero() && now.After(w.CAExpires):
		return "its CA has expired"
	}
	return ""
}

// Selects reports whether the API server sends the webhook requests from a namespace.
func (w Webhook) Selects(ns *Namespace) bool {
	return w.selects.Matches(labels.Set(ns.Labels))
}

// FailsWith reports whether a failed call to the other webhook speaks for this one too.
func (w Webhook) FailsWith(other Webhook) bool { return w.peer == other.peer }

// PinnedElsewhere reports whether the webhook serves a namespaced policy of another namespace.
func (w Webhook) PinnedElsewhere(namespace string) bool {
	if w.NamespaceSelector == nil {
		return false
	}
	if name, pinned := w.NamespaceSelector.MatchLabels[nameLabel]; pinned && name != namespace {
		return true
	}
	return slices.ContainsFunc(w.NamespaceSelector.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool {
		return e.Key == nameLabel && e.Operator == metav1.LabelSelectorOpIn && len(e.Values) == 1 && e.Values[0] != namespace
	})
}
