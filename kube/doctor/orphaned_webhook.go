package doctor

import (
	"github.com/kytop/kytop/kube"
)

var orphanedWebhook = check{
	name: "orphaned-webhook", finds: "a webhook configuration whose Service and Deployment are both gone", needs: kube.OrphanFeeds,
	run: func(c *cluster) {
		for _, configuration := range c.Configurations {
			if c.NotOrphaned(configuration) != "" {
				continue
			}
			severity := warning
			consequence := "It does nothing useful, and may slow writes."
			evidence := "It is empty, and no admission controller exists."
			for _, hook := range configuration.Webhooks {
				evidence = "Service " + hook.Service.Key() + " and its Deployment are gone."
				if hook.FailsClosed {
					severity, consequence = critical, "It "+hook.WhenDown()+" until it is removed."
				}
			}
			c.report(severity, Finding{
				Object: configuration.Ref, Message: "Orphan: this configuration outlived Kyverno.",
				Evidence: evidence, Consequence: consequence, Fix: c.command("kytop", "webhooks", "prune"),
			})
		}
	},
}
