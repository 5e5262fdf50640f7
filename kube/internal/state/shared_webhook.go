package state

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// RivalsOf lists the policies whose selectors keep requests from a policy, because they share its webhook.
// Kyverno picks whose selectors the webhook gets anew at each rebuild, so it does not matter whose it has now.
func RivalsOf(s *Snapshot, p *policy.Policy) []*policy.Policy {
	if p.Legacy() || !ReleaseOf(s, admission.Admission).May(release.SharesSelectors) {
		return nil
	}
	// The matcher asks for each request, also on the copy that an impact is worked out from.
	if s.basis.sealed == nil {
		return s.rivalsOf(p)
	}
	return remember(&s.basis.sealed.rivals, p, func() []*policy.Policy { return s.rivalsOf(p) })
}

func (s *Snapshot) rivalsOf(p *policy.Policy) (rivals []*policy.Policy) {
	own, settings := p.Rules[0].Scope.Constraints, s.Config.Settings()
	for _, hook := range Gates(s).Carriers(p, p.Rules[0]) {
		if len(reach.PoliciesOn(hook)) < 2 {
			continue
		}
		for _, other := range s.Policies {
			if other.Kind != p.Kind || !SelectsOnSharedWebhook(other) || !reach.LeadsTo(hook, other) || slices.Contains(rivals, other) {
				continue
			}
			theirs := other.Rules[0].Scope.Constraints
			// Releases that do not mix selectors share a webhook only among policies that have the same.
			if narrows(theirs.NamespaceSelector, own.NamespaceSelector, settings.NamespaceSelector) ||
				narrows(theirs.ObjectSelector, own.ObjectSelector, settings.ObjectSelector) {
				rivals = append(rivals, other)
			}
		}
	}
	return rivals
}

// narrows reports whether a selector asks for something that none of some others does.
func narrows(selector *metav1.LabelSelector, others ...*metav1.LabelSelector) bool {
	var asked []string
	for _, other := range others {
		asked = append(asked, requirementsOf(other)...)
	}
	return slices.ContainsFunc(requirementsOf(selector), func(requirement string) bool { return !slices.Contains(asked, requirement) })
}

func requirementsOf(selector *metav1.LabelSelector) (texts []string) {
	if selector == nil {
		return nil
	}
	for key, value := range selector.MatchLabels {
		texts = append(texts, fmt.Sprint(key, " In ", []string{value}))
	}
	for _, term := range selector.MatchExpressions {
		texts = append(texts, fmt.Sprint(term.Key, " "+string(term.Operator)+" ", slices.Sorted(slices.Values(term.Values))))
	}
	return texts
}

// OwnWebhookPatch gives a policy of a CEL kind a webhook of its own. Ten seconds is the default, so it changes nothing else.
const OwnWebhookPatch = `{"spec":{"webhookConfiguration":{"timeoutSeconds":10}}}`

// asksForOwnWebhook leaves out match conditions, which count only if the API server can compile them.
func asksForOwnWebhook(p *policy.Policy) bool {
	return p.Field("/spec/webhookConfiguration/timeoutSeconds") != nil || plan.Same(p.Field("/spec/matchConstraints/matchPolicy"), plan.Value("Exact"))
}

// SelectsOnSharedWebhook reports whether a policy of a CEL kind has a selector, and may be put on the webhook that its kind shares.
func SelectsOnSharedWebhook(p *policy.Policy) bool {
	constraints := p.Rules[0].Scope.Constraints
	return p.Admission && !asksForOwnWebhook(p) && constraints.NamespaceSelector.Size()+constraints.ObjectSelector.Size() > 0
}

// CollidingPolicies finds two namespaced policies whose own webhooks get one name, for which the API server refuses the whole configuration.
func CollidingPolicies(s *Snapshot) []*policy.Policy {
	if !ReleaseOf(s, admission.Admission).Does(release.OwnWebhookNamesCollide) {
		return nil
	}
	type webhookName struct{ kind, name, failurePolicy string }
	seen := map[webhookName]*policy.Policy{}
	for _, p := range s.Policies {
		if p.Legacy() || p.Namespace == "" || !p.Admission || !p.Conditional && !asksForOwnWebhook(p) {
			continue
		}
		name := webhookName{kind: p.Kind, name: p.Name, failurePolicy: p.FailurePolicy}
		if seen[name] != nil {
			return []*policy.Policy{seen[name], p}
		}
		seen[name] = p
	}
	return nil
}

// Unserved says that Kyverno does not answer the webhook of a policy, or is empty.
func Unserved(s *Snapshot, p *policy.Policy) string {
	if p.Kind != "NamespacedImageValidatingPolicy" || !p.Admission {
		return ""
	}
	if running := ReleaseOf(s, admission.Admission); running.Does(release.NamespacedImagesUnserved) {
		return running.Says(release.NamespacedImagesUnserved)
	}
	return ""
}
