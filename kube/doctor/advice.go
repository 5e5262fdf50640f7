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

// revive is the fix for a controller that does not do its work.
func (c *cluster) revive(controller *admission.Controller) string {
	return cmp.Or(c.stopped(controller), "See why in its log, then restart it:\n"+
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
		return "Finish the rollout, or take it back:\n" +
			c.on("kubectl", controller.Ref, "describe") + "\n" + c.on("kubectl", controller.Ref, "rollout", "undo")
	}
	return ""
}

func (c *cluster) byHand() bool {
	return !c.Install.Controller(admission.Admission).Enabled("autoUpdateWebhooks", true)
}

// mendCall is the fix for a webhook that the API server fails to call, by the cause in its error.
func (c *cluster) mendCall(hook admission.Webhook, cause admission.Cause) string {
	controller := c.Install.Controller(admission.Admission)
	switch {
	case cause == admission.CauseCertificate:
		return "Kyverno's serving certificate does not chain to the webhook's caBundle. " + c.mendCertificates(hook)
	case cause == admission.CauseTimeout, controller == nil:
		return "Let the control plane reach Kyverno's pods on port 9443: look at firewall rules, NetworkPolicies and the CNI. " +
			"A policy that is slow to evaluate times out too."
	}
	return "Nothing answers at Kyverno's address. " + c.revive(controller)
}

func (c *cluster) mendCertificates(hook admission.Webhook) string {
	text := "Compare the caBundle with the CA that Kyverno uses:\n" + c.on("kubectl", hook.Configuration.Ref, "get", "-o", "yaml")
	if hook.Service.Name == "" {
		return text
	}
	secret := hook.Service.Name + "." + hook.Service.Namespace + ".svc.kyverno-tls-"
	text += "\nIf Kyverno manages its certificates, delete its two TLS Secrets. It makes new ones and writes the caBundle again:\n" +
		c.command("kubectl", "delete", "secret", "-n", hook.Service.Namespace, secret+"ca", secret+"pair")
	if frozen := c.WebhooksFrozen(); frozen != "" {
		text += "\nThat alone will not do while " + frozen + ". " + c.thaw()
	}
	return text
}

func (c *cluster) unlock() string {
	return "To unlock the cluster meanwhile: " + c.command("kytop", "webhooks", "prune", "--outage")
}
