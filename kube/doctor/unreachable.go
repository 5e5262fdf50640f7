package doctor

import (
	"fmt"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/words"
)

var unreachable = check{
	name: "unreachable", finds: "a webhook that looks ready while Events say that calls to it fail", needs: kube.Failures | kube.Webhooks | kube.Backends,
	run: func(c *cluster) {
		if failure := c.Unreachable(c.now); failure != nil {
			c.report(critical, Finding{
				Subject: failure.Webhook, Message: "Ready but unreachable: the API server fails to call this webhook.",
				Evidence:    fmt.Sprintf("%s ago, on %s: %s", words.Span(c.now.Sub(failure.At)), failure.Object, failure.Message),
				Consequence: "Writes time out and fail although Kyverno's pods are Ready.",
				Fix: "Let the control plane reach Kyverno's pods on port 9443: look at firewall rules, NetworkPolicies and the CNI.\n" +
					"To unlock the cluster meanwhile: " + c.command("kytop", "webhooks", "prune", "--outage"),
			})
		}
	},
}
