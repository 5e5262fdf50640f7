package doctor

import (
	"fmt"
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
				Subject: "CRDs", Message: fmt.Sprintf("helm.sh/resource-policy: keep is missing on %s.", words.Count(len(names), "CRD")), Evidence: words.List(names, 6),
				Consequence: "Removing the chart removes them, and every policy goes with them.",
				Fix: "Put this in the chart's values and upgrade the release. Helm reads the annotation from its release, not from the live CRDs.\n" +
					"crds:\n  annotations:\n    helm.sh/resource-policy: keep\n" +
					"Until then, keep a backup: " + c.command("kytop", "backup", "kyverno-backup.yaml"),
			})
		}
	},
}
