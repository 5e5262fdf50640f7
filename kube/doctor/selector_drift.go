package doctor

import (
	"cmp"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/words"
)

var selectorDrift = check{
	name:  "selector-drift",
	finds: "a ConfigMap and live webhooks that disagree about which namespaces are skipped",
	needs: kube.Exclusions | kube.Controllers | kube.Policies,
	run: func(c *cluster) {
		var evidence []string
		if _, ignored := c.Config.Selector(c.Version()); ignored != "" {
			evidence = append(evidence, ignored)
		}
		for _, exclusion := range c.Exclusions {
			if exclusion.Drift != "" {
				evidence = append(evidence, exclusion.Namespace.Name+": "+exclusion.Drift)
			}
		}
		if len(evidence) > 0 {
			c.report(warning, Finding{
				Object: c.Config.Ref, Message: "The ConfigMap's selector is not the one in force.", Evidence: words.List(evidence, 10),
				Consequence: "The live webhooks decide, until Kyverno next rewrites them.",
				Fix: cmp.Or(c.thaw(),
					"Correct its webhooks key. If that is right, look for a stale health lease or another writer of the configurations."),
			})
		}
	},
}
