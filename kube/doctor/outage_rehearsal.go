package doctor

import (
	"cmp"
	"fmt"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/words"
)

var outageRehearsal = check{
	name:  "outage-rehearsal",
	finds: "anything that would stop, fail open or hold if Kyverno died now",
	needs: kube.Verdict | kube.Namespaces,
	run: func(c *cluster) {
		if len(c.Install.Controllers) == 0 || len(c.Blocking(c.now)) > 0 {
			return
		}
		var open, native []string
		for _, p := range c.Policies {
			if p.Native {
				native = append(native, p.Key())
			} else if c.Inert(p) == "" && c.FailurePolicy(p) == "Ignore" {
				open = append(open, p.Key())
			}
		}
		closed := c.FailClosed()
		resources, namespaces := c.Reach(closed)
		message := "If Kyverno died now, no workload would be blocked."
		if len(closed) > 0 {
			message = "If Kyverno died now, " + c.DescribeBlock(closed) + " would stop."
		}
		named := func(names []string) string { return cmp.Or(words.List(names, 30), "none") }
		c.report(info, Finding{
			Subject: "admission", Message: message,
			Evidence: fmt.Sprintf("Writes: %s\nNamespaces: %s", named(resources), named(namespaces)),
			Consequence: fmt.Sprintf("Would block: %s\nWould fail open: %s\nWould hold natively: %s",
				named(c.policiesOn(closed)), named(open), named(native)),
			Fix: cmp.Or(c.thaw(),
				"Give failurePolicy: Ignore to the policies that are not worth an outage, such as those that only audit."),
		})
	},
}
