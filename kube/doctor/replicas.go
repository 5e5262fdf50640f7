package doctor

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/state"
)

var replicas = check{
	name:   "replicas",
	finds:  "a controller that is not ready, or fewer than three admission replicas",
	needs:  kube.Controllers,
	sweeps: kube.Pods,
	run: func(c *cluster) {
		const wanted = 3
		for _, controller := range c.Install.Controllers {
			evidence := []string{fmt.Sprintf("%d of %d replicas are ready.", controller.Ready, controller.Desired)}
			for _, pod := range c.Install.PodsOf(controller) {
				if !pod.Ready {
					evidence = append(evidence,
						strings.TrimSuffix(fmt.Sprintf("%s: %s, last exit %s", pod.Name, pod.Status, pod.LastExit), ", last exit "))
				}
			}
			message := fmt.Sprintf("The %s controller has %d of %d replicas ready.",
				controller.Component, controller.Ready, controller.Desired)
			trouble := state.TroubleOf(c.Snapshot, controller)
			if trouble.Shown() {
				message = strings.TrimSuffix(message, ".") + ": " + trouble.Clause() + "."
			}
			if controller.Desired == 0 {
				message = fmt.Sprintf("The %s controller is scaled to zero.", controller.Component)
			}
			switch {
			case controller.Ready < max(controller.Desired, 1):
				c.report(warning, Finding{
					Object: controller.Ref, Message: message,
					Evidence: strings.Join(evidence, "\n"), Consequence: "With none ready, its work stops.",
					Fix: cmp.Or(c.stopped(controller), c.mendPods(controller), c.on("kubectl", controller.Ref, "describe")),
				})
			case trouble.BeforePod():
				c.report(warning, Finding{
					Object:      controller.Ref,
					Message:     fmt.Sprintf("The %s controller cannot roll out: %s.", controller.Component, trouble.Clause()),
					Evidence:    evidence[0],
					Consequence: "Its old Pods run on, and what it was changed to never starts.",
					Fix:         c.mendPods(controller),
				})
			case controller.Component == admission.Admission && controller.Desired < wanted:
				c.report(warning, Finding{
					Object:      controller.Ref,
					Message:     "Admission has fewer than three replicas.",
					Evidence:    evidence[0],
					Consequence: "One restart or node drain can block writes.",
					Fix:         "Set admissionController.replicas: 3 in the chart's values.",
				})
			}
		}
	},
}
