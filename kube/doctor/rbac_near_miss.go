package doctor

import (
	"github.com/kytop/kytop/kube"
)

var rbacNearMiss = check{
	name:   "rbac-near-miss",
	finds:  "a grant to the cleanup controller that was meant to work and does not",
	needs:  kube.Controllers | kube.Roles,
	sweeps: kube.TTLs | kube.Cleaners,
	run: func(c *cluster) {
		account, installed := c.CleanupAccount()
		if !installed {
			return
		}
		types, _ := c.Undeletable()
		for _, miss := range account.NearMisses(types) {
			c.report(warning, Finding{
				Object:      miss.Object,
				Message:     "Near miss: " + miss.Reason + ".",
				Evidence:    "It is meant for ServiceAccount " + account.Namespace + "/" + account.Name + ".",
				Consequence: "It looks like a grant, and lets Kyverno delete nothing.",
				Fix:         "Correct it, or apply what this prints: " + c.command("kytop", "rbac", "cleanup"),
			})
		}
	},
}
