package doctor

import (
	"strings"

	"github.com/kytop/kytop/kube"
)

var versionSkew = check{
	name: "version-skew", finds: "controllers on different versions", needs: kube.Controllers,
	run: func(c *cluster) {
		var each []string
		versions := map[string]bool{}
		for _, controller := range c.Install.Controllers {
			if controller.Version != "" {
				versions[controller.Version], each = true, append(each, string(controller.Component)+" "+controller.Version)
			}
		}
		if len(versions) > 1 {
			c.report(warning, Finding{
				Subject:     "controllers",
				Message:     "The controllers run different versions.",
				Evidence:    strings.Join(each, ", "),
				Consequence: "They may expect different CRDs and judge policies differently.",
				Fix:         "Finish the upgrade, and remove any image.tag pinned in the chart's values.",
			})
		}
	},
}
