package doctor

import (
	"maps"
	"slices"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/words"
)

const letDeletesPass = "If the rule is not meant for deletes, give it operations: [CREATE, UPDATE]. " +
	"Otherwise exclude the cleanup controller's ServiceAccount from it."

var ttlRefused = check{
	name:   "ttl-refused",
	finds:  "an object with a TTL whose DELETE a policy refuses",
	needs:  kube.Controllers | kube.Policies,
	sweeps: kube.TTLs,
	run: func(c *cluster) {
		if !state.GuardsDeletes(c.Snapshot) {
			return
		}
		refused := map[string][]string{}
		for _, object := range c.TTLs {
			if fate := c.Fate(object, c.now); fate.WillDelete == kube.No && fate.Cause == state.ByPolicy {
				refused[fate.Reason] = append(refused[fate.Reason], object.String())
			}
		}
		for _, reason := range slices.Sorted(maps.Keys(refused)) {
			objects := refused[reason]
			c.report(warning, Finding{
				Subject:     objects[0],
				Message:     "Kyverno cannot delete " + objects[0] + " for its TTL: " + reason + ".",
				Evidence:    "That holds for " + words.List(objects, 30) + ".",
				Consequence: "They stay, and cannot be deleted by hand either unless the rule spares that user.",
				Fix:         letDeletesPass,
			})
		}
	},
}
