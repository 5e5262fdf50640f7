package doctor

import (
	"strings"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/cause"
)

// mendCall is the fix for a webhook that the API server fails to call, by the cause in its error.
func (c *cluster) mendCall(hook admission.Webhook, why cause.Call) string {
	controller := c.Install.Controller(admission.Admission)
	openPort := "Let the control plane reach Kyverno's pods on port " + controller.Flag("webhookServerPort", "9443") + ": " +
		"look at firewall rules (on a private GKE cluster), the nodes' security group (on EKS), NetworkPolicies and the CNI."
	switch why {
	case cause.AddressNotAllowed:
		return "The control plane dials only the nodes' own network, and this CNI gives Pods other addresses. No firewall rule mends that.\n" +
			"Set admissionController.hostNetwork: true and admissionController.dnsPolicy: ClusterFirstWithHostNet in the chart's values, " +
			"and the same under cleanupController with ports of its own."
	case cause.NoTunnel:
		return "The API server reaches Pods through a tunnel, such as konnectivity, and Kyverno is not at fault. Bring the tunnel's agents back, " +
			"and keep their namespace out of Kyverno's webhooks:\n" + c.command("kubectl", "get", "pods", "-n", "kube-system", "-o", "wide")
	case cause.Proxied:
		return "The API server sends the call to its HTTP proxy. Add .svc and the ranges of Services and Pods to its NO_PROXY."
	case cause.Unresolved:
		return "The API server looks that name up outside the cluster's DNS. Correct Kyverno's --serverIP, or remove it so that the webhook " +
			"names a Service. If it names one already, add .svc to the API server's NO_PROXY:\n" +
			c.on("kubectl", hook.Configuration.Ref, "get", "-o", "yaml")
	case cause.NoServicePort, cause.NoEndpoints:
		return c.mendService(hook)
	case cause.Untrusted:
		return "Kyverno's serving certificate does not chain to the webhook's caBundle. " + c.mendCertificates(hook)
	case cause.CertificateExpired:
		return "Kyverno's serving certificate has expired, or the clocks of its node and the control plane differ. " + c.mendCertificates(hook)
	case cause.CertificateMisnamed:
		return "The certificate must name the webhook's Service, and on the host network another program may hold the port. " + c.mendCertificates(hook)
	case cause.NoCertificate:
		return "Kyverno cannot load its key pair from its TLS Secret. " + c.mendCertificates(hook)
	case cause.Unroutable:
		return openPort
	case cause.Timeout:
		return openPort + "\nA policy that is slow to evaluate times out too: " + c.command("kytop", "get", "traffic")
	}
	if controller == nil {
		return openPort
	}
	return "Nothing answers at Kyverno's address. " + c.mendSilence(controller)
}

// mendSilence allows for a container that is Ready between one death and the next.
func (c *cluster) mendSilence(controller *admission.Controller) string {
	for _, pod := range c.Install.PodsOf(controller) {
		if pod.LastExit == "OOMKilled" && c.mendPods(controller) == "" {
			lastDeath := cause.Trouble{Kind: cause.OutOfMemory, Pod: pod.Name, Container: pod.Container}
			return pod.Name + " was last killed for want of memory. " + c.mendMemory(controller, lastDeath) + "\n" + c.revive(controller)
		}
	}
	return c.revive(controller)
}

func (c *cluster) mendService(hook admission.Webhook) string {
	const fix = "The webhook's Service must exist, have the port that the webhook calls, and select Kyverno's Pods. Applying the chart again restores it."
	if hook.Service.Name == "" {
		return fix
	}
	return strings.TrimSuffix(fix, ".") + ":\n" + c.on("kubectl", hook.Service, "describe")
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
