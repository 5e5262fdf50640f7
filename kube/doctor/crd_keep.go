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
				Subject: "CRDs", Message: fmt.Sprintf("helm.sh/resource-policy: keep is missing on %s.", words.Count(len(names), "CRD")), Evidence: words.List(names, 6),
				Consequence: "Removing the chart removes them, and every policy goes with them.",
				Fix: "Set crds.annotations in the chart's values to {helm.sh/resource-policy: keep}. Until then:\n" +
					c.command("kubectl", slices.Concat([]string{"annotate", "crd"}, names, []string{"helm.sh/resource-policy=keep"})...),
			})
		}
	},
}
