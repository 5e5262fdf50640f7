package doctor

import (
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

var caExpiry = check{
	name: "ca-expiry", finds: "a webhook CA that has expired, or that Kyverno should have renewed by now", needs: kube.Webhooks,
	run: func(c *cluster) {
		seen := map[plan.Ref]bool{}
		for _, hook := range c.Webhooks {
			if !hook.CAExpiring(c.now) || seen[hook.Service] {
				continue
			}
			seen[hook.Service] = true
			left := hook.CAExpires.Sub(c.now)
			severity, message := warning, "The webhook CA expires in "+words.Span(left)+"."
			if left < 0 {
				severity, message = critical, "The webhook CA expired "+words.Span(left)+" ago."
			}
			c.report(severity, Finding{
				Subject: hook.Configuration.Name, Message: message,
				Evidence: "The last certificate in its caBundle ends at " + words.Stamp(hook.CAExpires) +
					". Kyverno renews 15 days before.",
				Consequence: "With an expired CA the API server cannot call Kyverno: Fail webhooks block, and Ignore ones are bypassed.",
				Fix:         "Renew it where it comes from. " + c.mendCertificates(hook),
			})
		}
	},
}
