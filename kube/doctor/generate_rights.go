package doctor

import (
	"slices"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/rbac"
)

var generateRights = check{
	name:  "generate-rights",
	finds: "a generate rule whose objects the background controller may not create",
	needs: kube.Controllers | kube.Policies,
	run: func(c *cluster) {
		controller := c.Install.Controller(admission.Background)
		for _, p := range c.Policies {
			for _, lack := range c.CannotGenerate(p) {
				c.unreviewed(lack.Unknown)
				if len(lack.Verbs) == 0 {
					continue
				}
				account := rbac.Account{Namespace: controller.Namespace, Name: controller.ServiceAccount}
				c.report(warning, Finding{
					Object:  p.Ref,
					Message: "Policy " + p.Key() + " cannot generate: " + lack.String() + ".",
					Evidence: "An access review for " + controller.User() +
						" says so. Kyverno checks this only when the policy is written.",
					Consequence: "The policy stays Ready, and what it should generate never appears.",
					// Synchronizing and cloning watch the type as well.
					Fix: "Read and apply this:\n" +
						strings.TrimSpace(account.GenerateRole(lack.Resource, slices.Concat(lack.Verbs, []string{"list", "watch"}))),
				})
			}
		}
	},
}
