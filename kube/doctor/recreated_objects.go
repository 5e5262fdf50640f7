package doctor

import (
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
)

var recreatedObjects = check{
	name:  "recreated-objects",
	finds: "a synchronized GeneratingPolicy, whose objects Kyverno deletes and recreates every hour",
	needs: kube.Policies | kube.Controllers,
	run: func(c *cluster) {
		running := state.ReleaseOf(c.Snapshot, admission.Background)
		for _, p := range c.Policies {
			synchronizes := plan.Same(p.Field("/spec/evaluation/synchronize/enabled"), plan.Value(true))
			if p.Family() != "GeneratingPolicy" || !synchronizes || !running.May(release.RecreatesGenerated) {
				continue
			}
			consequence := "They are missing for a moment and get new UIDs. A Namespace or a PersistentVolumeClaim loses what it holds."
			if strings.Contains(string(p.Field("/spec")), "request.userInfo") {
				consequence += " The policy reads request.userInfo, which is empty then, so they may not come back."
			}
			c.report(warning, Finding{
				Object:      p.Ref,
				Message:     "Kyverno deletes and recreates the objects of policy " + p.Key() + " every hour by default.",
				Evidence:    "It has synchronize on, and " + running.Says(release.RecreatesGenerated) + ".",
				Consequence: consequence,
				Fix: "If its objects must never be missing, turn synchronize off. They stay, and edits to them are no longer undone at once.\n" +
					c.on("kubectl", p.Ref, "patch") + ` --type=merge -p '{"spec":{"evaluation":{"synchronize":{"enabled":false}}}}'`,
			})
		}
	},
}
