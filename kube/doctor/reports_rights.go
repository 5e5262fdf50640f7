package doctor

import (
	"fmt"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/words"
)

var reportsRights = check{
	name:  "reports-rights",
	finds: "a kind that a policy matches and the reports controller may not read",
	needs: kube.Controllers | kube.Policies,
	run: func(c *cluster) {
		lacks, unknown := state.UnreadableForReports(c.Snapshot, c.Policies)
		c.unreviewed(unknown)
		for _, lack := range lacks {
			resource := lack.Resource
			finding := Finding{
				Subject: resource.GroupResource(),
				Message: "Not scanned, missing RBAC: the reports controller may not read " + resource.GroupResource() + ".",
				Evidence: fmt.Sprintf("%s has no %s. Matched by %s.",
					c.Install.Controller(admission.Reports).User(), strings.Join(lack.Missing, ", "), keysOf(lack.Policies)),
				Consequence: "Having no violations on this kind proves nothing.",
				Fix: fmt.Sprintf("Apply the role that kytop rbac reports prints, or add to the chart's values:\n"+
					"reportsController:\n  rbac:\n    clusterRole:\n      extraResources:\n      - {apiGroups: [%q], resources: [%q]}",
					resource.Group(), resource.Resource),
			}
			// A scan never reads a subresource, so only the policy's status suffers.
			if strings.Contains(resource.Resource, "/") {
				finding.Message = "Missing RBAC: the reports controller may not read " + resource.GroupResource() + "."
				finding.Consequence = "Scans go on."
			}
			if len(lack.Unready) > 0 {
				finding.Message += " Not ready for that reason: " + words.Count(len(lack.Unready), "policy") + "."
				finding.Consequence += " Admission applies a policy that is not ready, but a tool that waits for it goes on waiting."
			}
			c.report(warning, finding)
		}
	},
}
