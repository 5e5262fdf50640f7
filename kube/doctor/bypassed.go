package doctor

import (
	"cmp"
	"fmt"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/words"
)

var bypassed = check{
	name: "bypassed", finds: "a policy that should be applied by webhook and is not", needs: kube.Verdict,
	run: func(c *cluster) {
		controller := c.Install.Controller(admission.Admission)
		var names []string
		var reason string
		for _, p := range c.Policies {
			if why := c.Bypassed(p, c.now); why != "" {
				names, reason = append(names, p.Key()), why
			}
		}
		// While writes are blocked nothing gets past, and the blocking check speaks.
		if len(names) == 0 || len(c.Blocking(c.now)) > 0 {
			return
		}
		fix := "Install Kyverno's admission controller, or remove the policies."
		if controller != nil {
			fix = cmp.Or(c.stopped(controller), c.thaw(), "The admission leader writes the webhooks. "+c.revive(controller))
		}
		if controller != nil && controller.Desired == 0 {
			reason += ", as the admission controller is scaled to zero"
		}
		c.report(critical, Finding{
			Subject:     "admission",
			Message:     fmt.Sprintf("NOT ENFORCING %s: %s.", words.Count(len(names), "policy"), reason),
			Evidence:    words.List(names, 30),
			Consequence: "Violating objects are admitted, however healthy the pods look.",
			Fix:         fix,
		})
	},
}
