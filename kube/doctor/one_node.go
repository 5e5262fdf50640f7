package doctor

import (
	"fmt"
	"slices"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
)

var oneNode = check{
	name: "one-node", finds: "every admission replica on one node", needs: kube.Controllers | kube.Pods,
	run: func(c *cluster) {
		controller := c.Install.Controller(admission.Admission)
		if controller == nil {
			return
		}
		pods := slices.DeleteFunc(c.Install.PodsOf(controller), func(pod *admission.Pod) bool { return pod.Node == "" || pod.Deleting })
		if len(pods) > 1 && !slices.ContainsFunc(pods, func(pod *admission.Pod) bool { return pod.Node != pods[0].Node }) {
			c.report(warning, Finding{
				Object:      controller.Ref,
				Message:     "All admission replicas run on one node.",
				Evidence:    fmt.Sprintf("%d pods are on %s.", len(pods), pods[0].Node),
				Consequence: "Losing that node is an outage.",
				Fix:         "Set admissionController.topologySpreadConstraints in the chart's values, over kubernetes.io/hostname.",
			})
		}
	},
}
