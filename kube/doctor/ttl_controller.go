package doctor

import (
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/words"
)

var ttlController = check{
	name:   "ttl-controller",
	finds:  "a TTL or cleanup policy with no cleanup controller to act on it",
	needs:  kube.Controllers,
	sweeps: kube.TTLs | kube.Cleaners,
	run: func(c *cluster) {
		controller := c.Install.Controller(admission.Cleanup)
		if len(c.TTLs)+len(c.Cleaners) == 0 || controller != nil && controller.Ready > 0 && !c.Install.Stalled(admission.Cleanup) {
			return
		}
		message, fix := "No cleanup controller is installed.", "Set cleanupController.enabled: true in the chart's values."
		if controller != nil {
			message, fix = "The cleanup controller is not running.", c.revive(controller)
		}
		c.report(warning, Finding{
			Subject:     "cleanup",
			Message:     message,
			Evidence:    words.Count(len(c.TTLs), "TTL") + " and " + words.Count(len(c.Cleaners), "cleanup policy") + " wait for it.",
			Consequence: "Nothing is deleted. When it starts, everything overdue goes at once.",
			Fix:         fix,
		})
	},
}
