package doctor

import (
	"fmt"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
)

var reportsStopped = check{
	name:  "reports-stopped",
	finds: "a reports controller whose reports have stopped being updated",
	needs: kube.Controllers | kube.Policies | kube.Reports,
	run: func(c *cluster) {
		if controller, reason := c.Install.Controller(admission.Reports), c.ReportingStopped(c.now); controller != nil &&
			controller.Enabled("backgroundScan", true) && reason != "" {
			c.report(warning, Finding{
				Object:      controller.Ref,
				Message:     "Reporting has stopped: " + reason + ".",
				Evidence:    fmt.Sprintf("%d of %d replicas are ready.", controller.Ready, controller.Desired),
				Consequence: "Violations and the impact of Enforce are out of date.",
				Fix:         c.revive(controller),
			})
		}
	},
}
