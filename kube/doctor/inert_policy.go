package doctor

import (
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/policy"
)

var inertPolicy = check{
	name:  "inert-policy",
	finds: "a policy that admission never calls, such as a Policy in a skipped namespace",
	needs: kube.Verdict | kube.Exclusions,
	run: func(c *cluster) {
		for _, p := range c.Policies {
			// The bypassed check speaks for a missing webhook, and turning admission off is a choice.
			if state.Dormant(p) && c.Shadowed(p) != nil {
				continue
			}
			reason := c.Inert(p)
			if reason == "" || !p.Admission || p.Ready == "" || c.Bypassed(p, c.now) != "" {
				continue
			}
			severity := info
			if p.Mode() == policy.Enforce || p.Mode() == policy.Mixed {
				severity = warning
			}
			c.report(severity, Finding{
				Object:      p.Ref,
				Message:     "Policy " + p.Key() + " is inert: " + reason + ".",
				Evidence:    strings.TrimSpace("Its mode is: " + p.Summary() + ". " + p.NotReady),
				Consequence: "It judges and changes no request, whatever its mode.",
				Fix:         "Remove that cause, or delete the policy so that nobody relies on it: " + c.on("kubectl", p.Ref, "describe"),
			})
		}
	},
}
