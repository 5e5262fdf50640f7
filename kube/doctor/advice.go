package doctor

import (
	"cmp"
	"fmt"

	"github.com/kytop/kytop/kube/admission"
)

// stopped is the fix for a controller that has no Pods by design, or empty. Neither logs nor a restart help it.
func (c *cluster) stopped(controller *admission.Controller) string {
	switch {
	case controller.Deleting:
		return "Its Deployment is being deleted. Finish the uninstall, or install Kyverno again: " +
			c.command("kytop", "doctor", "--uninstalled")
	case controller.Desired > 0:
		return ""
	case controller.Component == admission.Admission:
		return "The admission controller is scaled to zero replicas. Scale it up, and the webhooks come back with it:\n" +
			c.on("kubectl", controller.Ref, "scale", "--replicas=3")
	}
	return fmt.Sprintf("The %s controller is scaled to zero replicas. Scale it up:\n%s",
		controller.Component, c.on("kubectl", controller.Ref, "scale", "--replicas=1"))
}

// revive is the fix for a controller that does not do its work. The log and a restart are for when the cluster shows no cause.
func (c *cluster) revive(controller *admission.Controller) string {
	return cmp.Or(c.stopped(controller), c.mendPods(controller), "See why in its log, then restart it:\n"+
		c.on("kubectl", controller.Ref, "logs", "-c", controller.Container)+"\n"+
		c.on("kubectl", controller.Ref, "rollout", "restart"))
}

// thaw is the fix for webhooks that Kyverno does not update, or empty if it does.
func (c *cluster) thaw() string {
	switch controller := c.Install.Controller(admission.Admission); {
	case controller == nil:
	case c.byHand():
		return "Set features.autoUpdateWebhooks.enabled: true in the chart's values, " +
			"or edit the two kyverno-resource configurations yourself. " +
			"With --autoUpdateWebhooks=false Kyverno creates them once and never updates them, whatever its ConfigMap says."
	case controller.RollingOut:
		undo := c.on("kubectl", controller.Ref, "rollout", "undo")
		if mend := c.mendPods(controller); mend != "" {
			return mend + "\nOr take the rollout back:\n" + undo
		}
		return "Finish the rollout, or take it back:\n" + c.on("kubectl", controller.Ref, "describe") + "\n" + undo
	}
	return ""
}

func (c *cluster) byHand() bool {
	return !c.Install.Controller(admission.Admission).Enabled("autoUpdateWebhooks", true)
}

func (c *cluster) unlock() string {
	return "To unlock the cluster meanwhile: " + c.command("kytop", "webhooks", "prune", "--outage")
}
