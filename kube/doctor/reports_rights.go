package doctor

import (
	"fmt"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

var reportsRights = check{
	name:  "reports-rights",
	finds: "a kind that a policy matches and the reports controller may not read",
	needs: kube.Controllers | kube.Policies,
	run: func(c *cluster) {
		controller := c.Install.Controller(admission.Reports)
		policies := map[plan.Ref][]string{}
		var types []plan.Ref
		for _, p := range c.Policies {
			for _, resource := range c.Scanned(p) {
				policies[resource] = append(policies[resource], p.Key())
				if len(policies[resource]) == 1 && controller != nil {
					types = append(types, resource)
				}
			}
		}
		for _, resource := range types {
			grant := c.Grant(admission.Reports, resource)
			c.unreviewed(grant.Unknown)
			if len(grant.Missing) == 0 {
				continue
			}
			c.report(warning, Finding{
				Subject: resource.GroupResource(),
				Message: "Not scanned, missing RBAC: the reports controller may not read " + resource.GroupResource() + ".",
				Evidence: fmt.Sprintf("%s has no %s. Matched by %s.",
					controller.User(), strings.Join(grant.Missing, ", "), words.List(policies[resource], 10)),
				Consequence: "Having no violations on this kind proves nothing.",
				Fix: fmt.Sprintf("Add to the chart's values:\nreportsController:\n  rbac:\n    clusterRole:\n      extraResources:\n   "+
					"   - {apiGroups: [%q], resources: [%q]}",
					resource.Group(), resource.Resource),
			})
		}
	},
}
