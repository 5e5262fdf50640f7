package doctor

import (
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
)

var disruptionBudget = check{
	name: "disruption-budget", finds: "an admission controller without a PodDisruptionBudget", needs: kube.Controllers | kube.Pods,
	run: func(c *cluster) {
		if controller := c.Install.Controller(admission.Admission); controller != nil && c.Install.BudgetOf(controller) == nil {
			c.report(warning, Finding{
				Object: controller.Ref, Message: "Admission has no PodDisruptionBudget.", Evidence: "None in " + controller.Namespace + " selects its pods.",
				Consequence: "A node upgrade may evict every replica at once.", Fix: "Set admissionController.podDisruptionBudget.enabled: true in the chart's values.",
			})
		}
	},
}
