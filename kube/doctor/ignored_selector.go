package doctor

import (
	"github.com/kytop/kytop/kube"
)

var ignoredSelector = check{
	name:  "ignored-selector",
	finds: "an entry of the ConfigMap's webhooks list that Kyverno never reads",
	needs: kube.Config | kube.Controllers,
	run: func(c *cluster) {
		ignored := c.Config.IgnoredEntries(c.Version())
		if ignored == "" {
			return
		}
		c.report(warning, Finding{
			Object:      c.Config.Ref,
			Message:     "Not every entry of the ConfigMap's webhooks list is read.",
			Evidence:    "In its webhooks key, " + ignored + ".",
			Consequence: "What those selectors should leave out is still sent to Kyverno.",
			Fix:         "Merge the entries into one, in the chart's values:\n" + c.chartValues(c.Config.MergedEntries()),
		})
	},
}
