package doctor

import (
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
)

var manualWebhooks = check{
	name:  "manual-webhooks",
	finds: "an admission controller that runs with --autoUpdateWebhooks=false",
	needs: kube.Controllers,
	run: func(c *cluster) {
		if !c.byHand() {
			return
		}
		c.report(warning, Finding{
			Object:   c.Install.Controller(admission.Admission).Ref,
			Message:  "Kyverno does not update its resource webhooks.",
			Evidence: "Its Deployment has --autoUpdateWebhooks=false.",
			Consequence: "Whenever Kyverno has to create them, they catch every resource in every namespace, kube-system too, " +
				"and call no policy of the policies.kyverno.io kinds.",
			Fix: c.thaw(),
		})
	},
}
