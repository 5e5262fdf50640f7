package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

var blocking = check{
	name: "blocking", finds: "a fail-closed resource webhook that cannot be called, so that writes fail now",
	needs: kube.Webhooks | kube.Backends, sweeps: kube.Policies | kube.Namespaces,
	run: func(c *cluster) {
		hooks := c.Blocking(c.now)
		if len(hooks) == 0 {
			return
		}
		resources, namespaces := c.Reach(hooks)
		fix := "To unlock the cluster meanwhile: " + c.command("kytop", "webhooks", "prune", "--outage")
		cause := "Kyverno is down"
		if controller := c.Install.Controller(admission.Admission); controller != nil {
			fix = "Bring Kyverno back, starting with: " + c.on("kubectl", controller.Ref, "logs", "-c", controller.Container) + "\n" + fix
		}
		switch {
		case hooks[0].Backend == admission.BackendMissing && c.NotOrphaned(hooks[0].Configuration) == "":
			cause, fix = "the webhooks are orphaned", c.command("kytop", "webhooks", "prune")
		case hooks[0].Backend == admission.BackendReady:
			cause = "the CA has expired"
		}
		c.report(critical, Finding{
			Subject: "admission",
			Message: fmt.Sprintf("BLOCKING NOW: %s fail, as %s.", c.DescribeBlock(hooks), cause),
			Evidence: fmt.Sprintf("%s fails closed and %s.\nWrites: %s\nNamespaces: %s\nPolicies behind it: %s", hooks[0].Name, hooks[0].Broken(c.now),
				strings.Join(resources, ", "), words.List(namespaces, 30), cmp.Or(words.List(c.policiesOn(hooks), 30), "none")),
			Consequence: "Pods cannot be created or replaced there. Audit policies block just as Enforce ones do, and cannot be edited meanwhile.",
			Fix:         fix,
		})
	},
}

// policiesOn names the policies that make Kyverno register fail-closed webhooks.
func (c *cluster) policiesOn(hooks []admission.Webhook) []string {
	var names []string
	for _, p := range c.Policies {
		carried := slices.ContainsFunc(p.Rules, func(rule policy.Rule) bool {
			return slices.ContainsFunc(hooks, func(hook admission.Webhook) bool { return kube.Carries(hook, p, rule) })
		})
		if carried && p.Admission && !p.Native && c.FailurePolicy(p) == "Fail" {
			names = append(names, p.Key())
		}
	}
	return names
}
