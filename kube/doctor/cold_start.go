package doctor

import (
	"slices"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

var coldStart = check{
	name: "cold-start", finds: "a system DaemonSet that could not start while Kyverno is down", needs: kube.Agents | kube.Exclusions,
	run: func(c *cluster) {
		pods, closed := plan.Ref{APIVersion: "v1", Resource: "pods"}, c.FailClosed()
		var names, namespaces []string
		for _, agent := range c.Survey.Agents {
			exclusion, found := c.Exclusion(agent.Namespace)
			if found && (agent.Vital || c.Platform(exclusion.Namespace)) && slices.ContainsFunc(closed, func(hook admission.Webhook) bool {
				return hook.Intercepts("CREATE", pods) && hook.Selects(exclusion.Namespace)
			}) {
				names, namespaces = append(names, agent.Key()), append(namespaces, agent.Namespace)
			}
		}
		if len(names) > 0 {
			c.report(warning, Finding{
				Subject: "DaemonSets", Message: "If all replicas stop, these DaemonSets cannot start: " + words.List(names, 5) + ".",
				Evidence:    "A fail-closed webhook intercepts Pods in " + strings.Join(slices.Compact(namespaces), ", ") + ".",
				Consequence: "When every node is replaced, nodes wait for these Pods, and Kyverno waits for nodes.",
				Fix:         c.skipping(namespaces),
			})
		}
	},
}
