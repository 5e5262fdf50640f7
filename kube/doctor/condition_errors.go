package doctor

import (
	"path"
	"slices"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/shape"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/policy"
)

var conditionErrors = check{
	name:  "condition-errors",
	finds: "a match condition that errors in the API server, which then refuses the request even in Audit",
	needs: kube.Policies | kube.Webhooks,
	run: func(c *cluster) {
		for _, p := range c.Policies {
			if !p.Conditional {
				continue
			}
			if hook, trap, found := c.trapOf(p); found {
				c.report(critical, Finding{
					Object:      p.Ref,
					Message:     "A match condition of policy " + p.Key() + " errors on " + trap.Request + ".",
					Evidence:    "The API server evaluates the condition " + trap.Condition + " of webhook " + hook.Name + ", and " + trap.Cause + ".",
					Consequence: "The API server refuses such a request before Kyverno sees it, whatever the policy's mode and Kyverno's filters say.",
					Fix:         trapFix(p) + "\n" + c.on("kubectl", p.Ref, "edit"),
				})
			}
		}
	},
}

// trapOf goes by the webhook's own conditions, to which Kyverno may have added.
func (c *cluster) trapOf(p *policy.Policy) (admission.Webhook, reach.Trap, bool) {
	for _, hook := range c.Webhooks {
		carries := func(rule policy.Rule) bool { return reach.IsWebhookFor(hook, p, rule) }
		if !hook.FailsClosed || len(hook.MatchConditions) == 0 || !slices.ContainsFunc(p.Rules, carries) {
			continue
		}
		if trap, found := reach.FindTrap(hook.Rules, hook.MatchConditions, c.servedKinds(), hook.ObjectSelector.Size() > 0); found {
			return hook, trap, true
		}
	}
	return admission.Webhook{}, reach.Trap{}, false
}

func (c *cluster) servedKinds() []shape.Kind {
	catalog := state.CatalogOf(c.Snapshot)
	if catalog == nil {
		return shape.Builtin()
	}
	kinds := make([]shape.Kind, len(catalog.Resources))
	for i, each := range catalog.Resources {
		kinds[i] = shape.Kind{
			Group: each.Group(), Name: each.Kind, Resource: each.Resource, Versions: []string{path.Base(each.APIVersion)}, Namespaced: each.Namespaced,
		}
	}
	return kinds
}

func trapFix(p *policy.Policy) string {
	fix := "Guard what the condition reads, as in object.?metadata.?labels.?team.orValue(''). A DELETE has only oldObject."
	if !p.Legacy() {
		fix += " If pods is the only resource rule, Kyverno adds a test of object.kind itself: give DELETE a policy without match conditions."
	}
	return fix
}
