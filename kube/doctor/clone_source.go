package doctor

import (
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/internal/state"
)

var cloneSource = check{
	name:  "clone-source",
	finds: "a synchronized clone whose source is skipped or filtered, so that Kyverno never sees it change",
	needs: kube.Policies | kube.Exclusions,
	run: func(c *cluster) {
		for _, p := range c.Policies {
			for _, unseen := range state.UnseenSources(c.Snapshot, p) {
				evidence, other := "the webhooks' namespaceSelector leaves out "+unseen.Source.Namespace, ""
				if unseen.Filter != "" {
					evidence, other = "resourceFilters has "+unseen.Filter, ", or narrow that filter"
				}
				c.report(warning, Finding{
					Object:   p.Ref,
					Message:  "The clones of policy " + p.Key() + " go stale: " + unseen.String() + ".",
					Evidence: theRule(unseen.Rule) + " has synchronize, which follows a source by its admission requests, and " + evidence + ".",
					Consequence: "A clone keeps its old content when the source is changed or deleted. " +
						"It catches up only when it is generated again, as when its trigger is written.",
					Fix: "Move the source to a namespace that Kyverno judges, and name that in the rule" + other + ". To see which those are: " +
						c.command("kytop", "get", "exclusions"),
				})
			}
		}
	},
}
