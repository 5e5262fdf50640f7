package doctor

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/cause"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/words"
)

// mendPods is the fix for a controller that lacks a ready Pod. It is empty if the cluster shows no cause.
func (c *cluster) mendPods(controller *admission.Controller) string {
	trouble := state.TroubleOf(c.Snapshot, controller)
	if !trouble.Shown() {
		return ""
	}
	fix := cmp.Or(c.mendCreation(controller, trouble), c.mendScheduling(controller, trouble), c.mendContainer(controller, trouble))
	return words.Join("\n", fmt.Sprintf("Mend the %s controller: %s.", controller.Component, trouble.Clause()), trouble.Quote, fix)
}

// valueOf is the chart's key for a setting of a controller.
func valueOf(controller *admission.Controller, setting string) string {
	return string(controller.Component) + "Controller." + setting
}

// containerValueOf is the same for a setting of a container. Only admission has two.
func containerValueOf(controller *admission.Controller, init bool, setting string) string {
	switch {
	case controller.Component != admission.Admission:
		return valueOf(controller, setting)
	case init:
		return valueOf(controller, "initContainer."+setting)
	}
	return valueOf(controller, "container."+setting)
}

func securityContextsOf(controller *admission.Controller) string {
	keys := []string{containerValueOf(controller, false, "securityContext"), containerValueOf(controller, true, "securityContext")}
	return words.Join(" and ", slices.Compact(keys)...)
}

func (c *cluster) mendCreation(controller *admission.Controller, trouble cause.Trouble) string {
	resources := containerValueOf(controller, false, "resources")
	switch trouble.Kind {
	case cause.SecurityContextConstraint:
		return "Let OpenShift choose the user: in the chart's values, set runAsUser and runAsGroup to null under " + securityContextsOf(controller) +
			". If another field is named, let the ServiceAccount " + controller.ServiceAccount + " use a constraint that allows it."
	case cause.PodSecurity:
		return "Change what it names in the chart's values, or lower the namespace's pod-security.kubernetes.io/enforce label:\n" +
			c.command("kubectl", "get", "namespace", controller.Namespace, "--show-labels")
	case cause.Quota:
		return "Raise the quota, or fit " + resources + " or the priority class to it in the chart's values:\n" +
			c.command("kubectl", "describe", "resourcequota", "-n", controller.Namespace)
	case cause.LimitRange:
		return "Widen the LimitRange, or fit " + resources + " to it in the chart's values:\n" +
			c.command("kubectl", "describe", "limitrange", "-n", controller.Namespace)
	case cause.NoServiceAccount:
		return "Apply the chart again, with " + valueOf(controller, "rbac.create") + ": true, or create the ServiceAccount " +
			controller.ServiceAccount + " and its bindings yourself."
	case cause.NoPriorityClass:
		return "Create that PriorityClass, or change " + valueOf(controller, "priorityClassName") + " in the chart's values."
	case cause.OwnWebhook:
		return "Keep Kyverno's namespace out of its webhooks, with config.excludeKyvernoNamespace: true in the chart's values. " +
			"Its Pods can be created once the webhook answers or is removed."
	case cause.OtherWebhook:
		return "Bring that webhook's backend back, or leave the namespace " + controller.Namespace + " out of its namespaceSelector."
	case cause.DeniedByPolicy:
		return "Exempt the namespace " + controller.Namespace + " from that policy, or make the Pods comply in the chart's values."
	case cause.Forbidden:
		return "Remove what that error names. Kubernetes then tries again by itself."
	}
	return ""
}

func (c *cluster) mendScheduling(controller *admission.Controller, trouble cause.Trouble) string {
	switch trouble.Kind {
	case cause.PortTaken:
		return "On the host network each Pod needs its ports to itself, and a rollout needs one more node. " +
			"Add a node, or give each controller webhookServer and metering ports of its own in the chart's values."
	case cause.NoRoom:
		return "Add a node, lower " + containerValueOf(controller, false, "resources.requests") + " in the chart's values, or set " +
			valueOf(controller, "priorityClassName") + " so that other Pods make way."
	case cause.AntiAffinity:
		return "Add a node, or relax " + valueOf(controller, "podAntiAffinity") + " or its topologySpreadConstraints in the chart's values."
	case cause.NoFittingNode:
		return "Fit " + valueOf(controller, "nodeSelector") + ", nodeAffinity and tolerations in the chart's values to the nodes:\n" +
			c.command("kubectl", "get", "nodes", "--show-labels")
	}
	return ""
}

func (c *cluster) mendContainer(controller *admission.Controller, trouble cause.Trouble) string {
	pod := api.Pods.In(controller.Namespace, trouble.Pod)
	describe, container := c.on("kubectl", pod, "describe"), cmp.Or(trouble.Container, controller.Container)
	previousLog := c.on("kubectl", pod, "logs", "--previous", "-c", container)
	switch trouble.Kind {
	case cause.ImagePull:
		return "Check the registry and the tag under " + containerValueOf(controller, trouble.Init, "image") + " in the chart's values. " +
			"A private registry also needs " + valueOf(controller, "imagePullSecrets") + ". The Pod's Events have the registry's answer:\n" + describe
	case cause.BadConfiguration, cause.NoVolume:
		return "Create the Secret or ConfigMap that it names, or correct the setting in the chart's values. The kubelet tries again by itself."
	case cause.CannotStart:
		return "Check that the image is Kyverno's own, and that the node's runtime allows the Pod's security context and mounts:\n" + describe
	case cause.NoNetwork:
		return "Look at the CNI on that Pod's node, and at whether it has addresses left:\n" + describe
	case cause.OutOfMemory:
		return c.mendMemory(controller, trouble)
	case cause.KilledByProbe:
		return "If it is only slow, raise the failureThreshold of that probe or " + containerValueOf(controller, false, "resources.requests.cpu") +
			" in the chart's values. Its last log shows what it was waiting for:\n" + previousLog
	case cause.Crashes:
		return "The log of its last run ends with the reason:\n" + previousLog
	case cause.NodeLost:
		return "Bring the node back, or delete the Pod so that another node gets its replacement:\n" + describe
	case cause.FailsProbe:
		return "Kyverno passes its probes only with a valid certificate in its TLS Secrets, and once it has read the cluster. " +
			"Its log says which it lacks:\n" + c.on("kubectl", pod, "logs", "-c", container)
	case cause.Evicted:
		return "Raise " + containerValueOf(controller, false, "resources.requests") + " for the resource that it names, or set " +
			valueOf(controller, "priorityClassName") + ", in the chart's values."
	}
	return ""
}

func (c *cluster) mendMemory(controller *admission.Controller, trouble cause.Trouble) string {
	if trouble.Container != controller.Container && !trouble.Init {
		return "Raise the memory limit of the container " + trouble.Container + ", which is not Kyverno's own."
	}
	fix := "Raise " + containerValueOf(controller, trouble.Init, "resources.limits.memory") + " in the chart's values."
	for _, pod := range c.Install.PodsOf(controller) {
		if pod.Name == trouble.Pod && pod.Limits.Memory > 0 && !trouble.Init {
			fix += fmt.Sprintf(" It is %dMi now.", pod.Limits.Memory>>20)
		}
	}
	return fix + " Rules on wildcard kinds, and piles of reports or UpdateRequests, make Kyverno need more."
}
