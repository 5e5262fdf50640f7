package doctor

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
)

var resourceRequests = check{
	name: "resource-requests", finds: "a controller without CPU or memory requests, or on GKE Autopilot without one for ephemeral storage",
	needs: kube.Controllers, sweeps: kube.Pods,
	run: func(c *cluster) {
		wanted := []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}
		consequence := "It is among the first to be starved or evicted."
		if c.onAutopilot() {
			wanted = append(wanted, corev1.ResourceEphemeralStorage)
			consequence = "Autopilot fills in its own values, which may be too small or cost more."
		}
		for _, controller := range c.Install.Controllers {
			var missing []string
			for _, name := range wanted {
				if _, set := controller.Requests[name]; !set {
					missing = append(missing, string(name))
				}
			}
			values := string(controller.Component) + "Controller.resources.requests"
			if controller.Component == admission.Admission {
				values = "admissionController.container.resources.requests"
			}
			if len(missing) > 0 {
				c.report(warning, Finding{
					Object:      controller.Ref,
					Message:     controller.Key() + " requests no " + strings.Join(missing, " or ") + ".",
					Evidence:    "Container " + controller.Container + " has no such request.",
					Consequence: consequence,
					Fix:         "Set " + values + " in the chart's values.",
				})
			}
		}
	},
}

func (c *cluster) onAutopilot() bool {
	return slices.ContainsFunc(c.Install.Controllers, func(controller *admission.Controller) bool { return controller.Autopilot }) ||
		slices.ContainsFunc(c.Install.Pods, func(pod *admission.Pod) bool { return strings.HasPrefix(pod.Node, "gk3-") })
}
