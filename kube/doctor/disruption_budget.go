package doctor

import (
	"fmt"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/words"
)

var disruptionBudget = check{
	name:  "disruption-budget",
	finds: "an admission controller without a PodDisruptionBudget, or with one that protects nothing",
	needs: kube.Controllers | kube.Pods,
	run: func(c *cluster) {
		controller := c.Install.Controller(admission.Admission)
		if controller == nil {
			return
		}
		finding := Finding{Object: controller.Ref, Consequence: "A node upgrade may evict every replica at once."}
		switch budget := c.Install.BudgetOf(controller); {
		case budget == nil:
			finding.Message = "Admission has no PodDisruptionBudget."
			finding.Evidence = "None in " + controller.Namespace + " selects its pods."
			finding.Fix = "Set admissionController.podDisruptionBudget.enabled: true in the chart's values."
		case controller.Desired > 0 && !budget.Protects(controller.Desired):
			finding.Message = "Admission's PodDisruptionBudget protects nothing."
			finding.Evidence = fmt.Sprintf("%s has %s, with %s.", budget.Name, budget.Rule, words.Count(controller.Desired, "replica"))
			finding.Fix = "Put this in the chart's values:\nadmissionController:\n  podDisruptionBudget:\n    minAvailable: " +
				"1\n    maxUnavailable: null"
		default:
			return
		}
		c.report(warning, finding)
	},
}
