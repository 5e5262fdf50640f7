package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

var bypassed = check{
	name: "bypassed", finds: "a policy that should be applied by webhook and is not", needs: kube.Verdict,
	run: func(c *cluster) {
		controller := c.Install.Controller(admission.Admission)
		var names, sharing []string
		var rivals []*policy.Policy
		var reason string
		for _, p := range c.Policies {
			switch why, own := c.Bypassed(p, c.now), state.RivalsOf(c.Snapshot, p); {
			case why == "":
			case state.Unserved(c.Snapshot, p) != "":
				c.reportUnserved(p, why)
			case len(own) > 0:
				sharing, rivals = append(sharing, p.Key()), append(rivals, own...)
			default:
				names, reason = append(names, p.Key()), why
			}
		}
		c.reportSharing(sharing, rivals)
		if twins := state.CollidingPolicies(c.Snapshot); len(twins) > 0 && len(names) == 0 {
			c.report(warning, Finding{
				Object: twins[1].Ref, Message: "Kyverno cannot update its webhooks, as two of them would have one name.",
				Evidence:    twins[0].String() + " and " + twins[1].String() + " each ask for a webhook of their own.",
				Consequence: "New policies are not applied, and edits that select more have no effect.", Fix: c.rename(),
			})
		}
		// While writes are blocked nothing gets past, and the blocking check speaks.
		if len(names) == 0 || len(c.Blocking(c.now)) > 0 {
			return
		}
		fix := "Install Kyverno's admission controller, or remove the policies."
		if controller != nil {
			fix = cmp.Or(c.stopped(controller), c.rename(), c.restamp(), c.thaw(), "The admission leader writes the webhooks. "+c.revive(controller))
		}
		if controller != nil && controller.Desired == 0 {
			reason += ", as the admission controller is scaled to zero"
		}
		c.report(critical, Finding{
			Subject:     "admission",
			Message:     fmt.Sprintf("NOT ENFORCING %s: %s.", words.Count(len(names), "policy"), reason),
			Evidence:    words.List(names, 30),
			Consequence: "Violating objects are admitted, however healthy the pods look.",
			Fix:         fix,
		})
	},
}

func (c *cluster) reportSharing(names []string, rivals []*policy.Policy) {
	if len(names) == 0 {
		return
	}
	var culprits, commands []string
	for _, rival := range rivals {
		if !slices.Contains(culprits, rival.String()) {
			culprits = append(culprits, rival.String())
			commands = append(commands, c.on("kubectl", rival.Ref, "patch", "--type=merge", "-p", state.OwnWebhookPatch))
		}
	}
	c.report(critical, Finding{
		Subject: "shared webhook",
		Message: fmt.Sprintf("NOT ENFORCING %s reliably: the selectors of %s keep requests from a webhook that they share.",
			words.Count(len(names), "policy"), words.List(culprits, 2)),
		Evidence: fmt.Sprintf("%s, and picks that one anew whenever it rebuilds its webhooks. This switches off %s.",
			state.ReleaseOf(c.Snapshot, admission.Admission).Says(release.SharesSelectors), words.List(names, 30)),
		Consequence: "Violating objects outside those selectors are admitted at some times and refused at others.",
		Fix:         "A timeout gives a policy a webhook of its own, and 10 seconds is the default:\n" + strings.Join(commands, "\n"),
	})
}

func (c *cluster) reportUnserved(p *policy.Policy, why string) {
	c.report(critical, Finding{
		Object:      p.Ref,
		Message:     "NOT ENFORCING " + p.Key() + ": " + why + ".",
		Evidence:    "Its failure policy is " + c.FailurePolicy(p) + ", and its webhook is not limited to its namespace.",
		Consequence: "No image is verified. With failurePolicy Fail, every request for its kinds fails, in all namespaces.",
		Fix:         "Write it as an ImageValidatingPolicy with a namespaceSelector, and remove this one: " + c.on("kubectl", p.Ref, "delete"),
	})
}

// rename is the fix for two policies whose webhooks have one name, or is empty.
func (c *cluster) rename() string {
	twins := state.CollidingPolicies(c.Snapshot)
	if len(twins) == 0 {
		return ""
	}
	return fmt.Sprintf("%s. Create %s again under another name, then remove it: %s",
		state.ReleaseOf(c.Snapshot, admission.Admission).Says(release.OwnWebhookNamesCollide), twins[1], c.on("kubectl", twins[1].Ref, "delete"))
}
