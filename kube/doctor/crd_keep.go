package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/words"
)

var crdKeep = check{
	name: "crd-keep", finds: "a CRD that Helm would delete, with every object of its kind", needs: kube.Definitions,
	run: func(c *cluster) {
		var names []string
		for _, definition := range c.Survey.CRDs {
			if !definition.Kept && strings.HasSuffix(definition.Name, ".kyverno.io") {
				names = append(names, definition.Name)
			}
		}
		if len(names) > 0 {
			c.report(warning, Finding{
				Subject:     "CRDs",
				Message:     fmt.Sprintf("helm.sh/resource-policy: keep is missing on %s.", words.Count(len(names), "CRD")),
				Evidence:    words.List(names, 6),
				Consequence: "Removing the chart removes them, and every policy goes with them.",
				Fix: "Put this in the chart's values and upgrade the release. Helm reads the annotation from its release, " +
					"not from the live CRDs.\n" +
					keepValues(names) +
					"Until then, keep a backup: " + c.command("kytop", "backup", "kyverno-backup.yaml"),
			})
		}
	},
}

// keepValues has two keys, since newer charts take the policies.kyverno.io CRDs from a subchart that does not see the first.
func keepValues(names []string) string {
	const keep = ":\n  annotations:\n    helm.sh/resource-policy: keep\n"
	if slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(name, ".policies.kyverno.io") }) {
		return "crds" + keep + "kyverno-api" + keep
	}
	return "crds" + keep
}
