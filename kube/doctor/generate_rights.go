package doctor

import (
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
)

var generateRights = check{
	name:   "generate-rights",
	finds:  "a generate or mutate-existing rule whose objects the background controller may not write",
	needs:  kube.Controllers | kube.Policies,
	sweeps: kube.UpdateRequests,
	run: func(c *cluster) {
		controller := c.Install.Controller(admission.Background)
		for _, p := range c.Policies {
			for _, lack := range c.CannotGenerate(p) {
				c.unreviewed(lack.Unknown)
				if len(lack.Verbs) == 0 {
					continue
				}
				c.report(warning, Finding{
					Object:      p.Ref,
					Message:     "Policy " + p.Key() + " cannot do its work: " + lack.String() + ".",
					Evidence:    "An access review for " + controller.User() + " says so. Kyverno checks this only when the policy is written.",
					Consequence: "The policy stays Ready, and what it should generate or change stays as it is.",
					Fix:         c.command("kytop", "rbac", "background"),
				})
			}
		}
	},
}
