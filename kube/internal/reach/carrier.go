package reach

import (
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

const (
	fineGrained = "/finegrained/"
	ignoreClass = ".svc-ignore"
)

// SameFamily reports whether a webhook is of the sort through which Kyverno applies a rule.
func SameFamily(hook admission.Webhook, p *policy.Policy, rule policy.Rule) bool {
	family, mutating := p.Route(rule)
	// Kyverno has moved these between the two configurations over its releases.
	either := rule.Job == policy.Generates || rule.Job == policy.Mutates && !mutating
	return hook.Configuration.ForResources() && hook.Family() == family && (either || hook.Mutating() == mutating)
}

// LeadsTo reports whether a webhook's path leads to a policy. A path of an unknown form leads to its whole family.
func LeadsTo(hook admission.Webhook, p *policy.Policy) bool {
	if p.Legacy() {
		_, key, own := strings.Cut(hook.Path, fineGrained)
		return hook.Path == "" || own == p.Conditional && (!own || key == p.Key())
	}
	route, names := splitPath(hook)
	if names == nil {
		return true
	}
	if namespaced := strings.HasPrefix(route, "n"); namespaced != (p.Namespace != "") {
		return false
	}
	if p.Namespace != "" && hook.PinnedElsewhere(p.Namespace) {
		return false
	}
	return slices.Contains(names, p.Name)
}

// splitPath reads the path of a webhook for the CEL kinds. One of an unknown form has no names.
func splitPath(hook admission.Webhook) (route string, names []string) {
	route, rest, _ := strings.Cut(strings.TrimPrefix(hook.Path, "/"), "/")
	if !strings.HasSuffix(route, "pol") {
		return route, nil
	}
	if strings.HasSuffix(route, "ivpol") {
		_, rest, _ = strings.Cut(rest, "/")
	}
	return route, strings.Split(rest, "/")
}

// PoliciesOn names the policies of the CEL kinds that a call of the webhook applies.
func PoliciesOn(hook admission.Webhook) []string {
	_, names := splitPath(hook)
	return names
}

// routed lists the webhooks whose family and path lead to a rule.
func (a Admission) routed(p *policy.Policy, rule policy.Rule) []admission.Webhook {
	var hooks []admission.Webhook
	for _, hook := range a.Webhooks {
		if IsWebhookFor(hook, p, rule) {
			hooks = append(hooks, hook)
		}
	}
	return hooks
}

// class is the failure policy that Kyverno made a webhook for. Someone may have edited the field since.
func class(hook admission.Webhook) string {
	if strings.Contains(hook.Name, ignoreClass) {
		return "Ignore"
	}
	return "Fail"
}

// Carriers lists the webhooks through which Kyverno applies a rule. A call for the old kinds applies
// only the policies of its own class, and one for the newer kinds every policy that its path names.
func (a Admission) Carriers(p *policy.Policy, rule policy.Rule) []admission.Webhook {
	return slices.DeleteFunc(a.routed(p, rule), func(hook admission.Webhook) bool {
		forced := a.ForcesIgnore && class(hook) == "Ignore"
		return p.Legacy() && class(hook) != p.FailurePolicy && !forced
	})
}

// FailurePolicy is that of the webhooks which were made for a rule and intercept one of its types. It is empty if there is none.
func (a Admission) FailurePolicy(p *policy.Policy, rule policy.Rule, types []plan.Ref) string {
	hooks := slices.DeleteFunc(a.routed(p, rule), func(hook admission.Webhook) bool {
		return len(types) > 0 && !slices.ContainsFunc(types, func(resource plan.Ref) bool { return hook.Intercepts("", resource) })
	})
	if len(hooks) == 0 {
		return ""
	}
	// Policies of both classes can share a path, and the one of the other class is then for another policy's sake.
	own := slices.IndexFunc(hooks, func(hook admission.Webhook) bool { return class(hook) == p.FailurePolicy })
	return hooks[max(own, 0)].FailurePolicy()
}

// IsWebhookFor reports whether a webhook is one through which Kyverno applies a rule, whatever its failure policy.
func IsWebhookFor(hook admission.Webhook, p *policy.Policy, rule policy.Rule) bool {
	return SameFamily(hook, p, rule) && LeadsTo(hook, p)
}
