package reach

import (
	"slices"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/policy"
)

// Exclusion judges a namespace. Kyverno joins a CEL policy's own namespace selector to its
// webhook's, and what that selector leaves out is neither an exclusion nor drift.
func (a Admission) Exclusion(ns *admission.Namespace, policies []*policy.Policy, release string) admission.Exclusion {
	var hooks []admission.Webhook
	unwanted, sent := false, false
	for _, hook := range a.Webhooks {
		switch {
		case !hook.Configuration.ForResources():
		case hook.Selects(ns):
			hooks, sent = append(hooks, hook), true
		case leftOutByPolicy(hook, ns, policies):
			unwanted = true
		default:
			hooks = append(hooks, hook)
		}
	}
	exclusion := admission.Exclude(ns, hooks, a.Config, release)
	if unwanted && !sent && exclusion.Status != admission.Skipped {
		exclusion.Status = admission.Skipped
		exclusion.Reasons = slices.Insert(exclusion.Reasons, 0, "no policy selects it")
	}
	return exclusion
}

// leftOutByPolicy reports whether the selector of a policy on the webhook explains why it leaves a namespace out.
func leftOutByPolicy(hook admission.Webhook, ns *admission.Namespace, policies []*policy.Policy) bool {
	if hook.Family() == "" {
		return false
	}
	return slices.ContainsFunc(policies, func(p *policy.Policy) bool {
		if p.Legacy() || p.Namespace != "" {
			return false
		}
		selector := p.Rules[0].Scope.Constraints.NamespaceSelector
		return selector.Size() > 0 && familyOf(p) == hook.Family() && LeadsTo(hook, p) && !match.Labels(selector, ns.Labels)
	})
}

// familyOf holds for the mutating webhook of an image policy too, which carries no rule.
func familyOf(p *policy.Policy) string {
	family, _ := p.Route(p.Rules[0])
	return family
}
