package doctor

import (
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
)

var stuckNamespace = check{
	name: "stuck-namespace", finds: "a Namespace stuck in Terminating", needs: kube.Namespaces, sweeps: kube.Webhooks | kube.Backends,
	run: func(c *cluster) {
		broken := c.Blocking(c.now)
		for _, exclusion := range c.Exclusions {
			ns := exclusion.Namespace
			if !ns.Deleting {
				continue
			}
			evidence := strings.Join(ns.Stuck, "\n")
			culprit := admission.FailedWebhook(evidence)
			for _, hook := range broken {
				if culprit == "" && hook.Selects(ns) {
					culprit, evidence = hook.Name, strings.TrimSpace(evidence+"\n"+hook.Name+" selects it, and "+hook.Broken(c.now)+".")
				}
			}
			switch {
			case culprit != "":
				c.report(warning, Finding{
					Object: ns.Ref, Message: ns.Name + " is stuck in Terminating behind webhook " + culprit + ".", Evidence: evidence,
					Consequence: "Its contents cannot be deleted, or lose their finalizers, while that webhook fails.",
					Fix: "Mend the webhook, and it finishes by itself. If Kyverno is gone: " +
						c.command("kytop", "webhooks", "prune"),
				})
			case evidence != "":
				c.report(info, Finding{
					Object: ns.Ref, Message: ns.Name + " is still Terminating, and no Kyverno webhook is the cause.", Evidence: evidence,
					Consequence: "It stays until what it waits for is done.", Fix: c.on("kubectl", ns.Ref, "describe"),
				})
			}
		}
	},
}
