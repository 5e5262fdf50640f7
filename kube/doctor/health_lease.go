package doctor

import (
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/words"
)

var healthLease = check{
	name:  "health-lease",
	finds: "a stale health lease, under which Kyverno stops updating its webhooks",
	needs: kube.Controllers | kube.Pods,
	run: func(c *cluster) {
		controller, lease := c.Install.Controller(admission.Admission), c.Install.HealthLease()
		if controller != nil && lease != nil && lease.Stale(c.now) {
			c.report(warning, Finding{
				Subject:     "Lease " + controller.Namespace + "/kyverno-health",
				Message:     "The health lease is " + words.Span(c.now.Sub(lease.Renewed)) + " old.",
				Evidence:    "The admission leader should stamp it every 10s, and last did at " + words.Stamp(lease.Renewed) + ".",
				Consequence: "Webhooks and policy statuses are frozen, so new policies are not applied.",
				Fix:         c.revive(controller),
			})
		}
	},
}
