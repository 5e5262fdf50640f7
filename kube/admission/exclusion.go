package admission

import (
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

const (
	nameLabel = corev1.LabelMetadataName
	// FluxLabel holds "flux-system" on the namespaces that the Flux operator runs for the platform.
	FluxLabel = "resourceset.fluxcd.controlplane.io/namespace"
)

// Namespace is a Namespace, with why it cannot finish terminating if that is so.
type Namespace struct {
	plan.Meta
	Labels map[string]string
	Stuck  []string
}

// DecodeNamespace reduces a Namespace.
func DecodeNamespace(kind plan.Ref, raw []byte) (*Namespace, error) {
	var wire corev1.Namespace
	if err := json.Unmarshal(raw, &wire); err != nil {
		return nil, err
	}
	ns := &Namespace{Meta: plan.MetaOf(kind, &wire.ObjectMeta), Labels: wire.Labels}
	for _, condition := range wire.Status.Conditions {
		if condition.Status == corev1.ConditionTrue {
			ns.Stuck = append(ns.Stuck, condition.Message)
		}
	}
	return ns, nil
}

// Status is how far a namespace's requests get.
type Status string

// Skipped requests are never sent to Kyverno. Filtered ones are sent and waved
// through, so they still fail while Kyverno is down.
const (
	Skipped  Status = "skipped"
	Filtered Status = "filtered"
	Partial  Status = "partial"
	Judged   Status = "judged"
	Unknown  Status = "unknown"
)

// Exclusion is what admission does with one namespace.
type Exclusion struct {
	Namespace *Namespace
	Status    Status
	Reasons   []string
	// BlockedInOutage means that a fail-closed webhook takes this namespace's requests.
	BlockedInOutage bool
	// Drift says how the ConfigMap and the live webhooks disagree about it.
	Drift string
}

// Exclude judges a namespace by the live resource webhooks, or by the ConfigMap's selector when there are none.
func Exclude(ns *Namespace, hooks []Webhook, config *Config, release string) Exclusion {
	result := Exclusion{Namespace: ns, Status: Judged}
	var sent, skipped []string
	for _, hook := range hooks {
		switch {
		case !hook.Configuration.ForResources(), hook.PinnedElsewhere(ns.Name):
		case hook.Selects(ns):
			sent = append(sent, hook.Name)
			result.BlockedInOutage = result.BlockedInOutage || hook.FailsClosed
		default:
			skipped = append(skipped, hook.Name)
			result.because("webhook selector: " + failedTerm(hook.NamespaceSelector, ns))
		}
	}
	selector, _ := config.Selector(release)
	configSkips := selector != nil && !match.Labels(selector, ns.Labels)
	whole, partial := config.filtersOf(ns.Name)
	switch {
	case len(sent) > 0 && configSkips:
		result.Drift = "the ConfigMap skips it, but the live webhooks do not"
	case len(sent) == 0 && len(skipped) > 0 && !configSkips && config.Name != "":
		result.Drift = "the live webhooks skip it, but the ConfigMap does not"
	case len(sent)+len(skipped) == 0 && configSkips:
		result.because("ConfigMap selector: " + failedTerm(selector, ns))
	}
	switch {
	case len(sent) == 0 && (len(skipped) > 0 || configSkips):
		result.Status = Skipped
	case whole != "":
		result.Status = Filtered
	case len(skipped) > 0:
		result.Status = Partial
		result.because("skipped only by " + words.List(skipped, 3))
	case len(partial) > 0:
		result.Status = Partial
	}
	if filters := whole + words.List(partial, 3); filters != "" {
		result.because("resourceFilters " + filters)
	}
	return result
}

func (e *Exclusion) because(reason string) {
	if !slices.Contains(e.Reasons, reason) {
		e.Reasons = append(e.Reasons, reason)
	}
}

// failedTerm names the part of a selector that keeps a namespace out.
func failedTerm(selector *metav1.LabelSelector, ns *Namespace) string {
	for _, term := range selector.MatchExpressions {
		one := &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{term}}
		switch {
		case match.Labels(one, ns.Labels):
		case term.Operator == metav1.LabelSelectorOpNotIn && term.Key == nameLabel:
			return "left out by name"
		case term.Operator == metav1.LabelSelectorOpNotIn, term.Operator == metav1.LabelSelectorOpDoesNotExist:
			return fmt.Sprintf("labelled %s=%s", term.Key, ns.Labels[term.Key])
		default:
			return "needs " + metav1.FormatLabelSelector(one)
		}
	}
	return "needs " + metav1.FormatLabelSelector(&metav1.LabelSelector{MatchLabels: selector.MatchLabels})
}
