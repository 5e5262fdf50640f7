package doctor

import (
	"fmt"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

var storedVersions = check{
	name: "stored-versions", finds: "a CRD that still lists an old stored version", needs: kube.Definitions,
	run: func(c *cluster) {
		for _, definition := range c.Survey.CRDs {
			objects := "an unknown number of objects"
			if definition.Objects >= 0 {
				objects = words.Count(definition.Objects, "object")
			}
			if old := strings.Join(definition.OldVersions(), ", "); old != "" {
				c.report(warning, Finding{
					Object: definition.Ref, Message: definition.Name + " still lists the stored version " + old + ".",
					Evidence: fmt.Sprintf("storedVersions is [%s] and the storage version %s. It has %s.",
						strings.Join(definition.Stored, ", "), definition.Storage, objects),
					Consequence: "An upgrade that drops " + old + " is refused by the API server, half way through.",
					Fix: "With this cluster as the current context: " +
						plan.Shell("kyverno", "migrate", "--resource", definition.Name),
				})
			}
		}
	},
}
