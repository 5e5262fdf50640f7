package doctor

import (
	"fmt"
	"slices"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

var ungenerated = check{
	name:  "ungenerated",
	finds: "a trigger of a generate rule that lacks what the rule makes",
	needs: state.GateFeeds,
	run: func(c *cluster) {
		for _, census := range state.UngeneratedOf(c.Snapshot) {
			if len(census.Triggers) == 0 {
				continue
			}
			count, first := words.Count(len(census.Triggers), "trigger"), census.Triggers[0]
			if census.More > 0 {
				count = fmt.Sprintf("%s, and perhaps for %d more", count, census.More)
			}
			evidence := words.List(lists.Map(census.Triggers, plan.Ref.String), 5) + "."
			fix := "To see why for one of them: " + c.on("kytop", first, "explain")
			if census.Older > 0 {
				evidence += fmt.Sprintf(" The policy lacks generateExisting, and is newer than %d of them.", census.Older)
				fix = "To generate for them all now, turn on generateExisting in the policy. " + fix
			}
			c.report(warning, Finding{
				Object:   census.Policy,
				Message:  "What " + words.Join(", rule ", "policy "+census.Policy.Key(), census.Rule) + " generates is missing for " + count + ".",
				Evidence: evidence,
				Consequence: "They lack what the policy promises. If the rule takes an UPDATE, " +
					"any write to one of them can make those objects appear without warning.",
				Fix: fix,
			})
		}
	},
}

func uncountedTriggers(snapshot *kube.Snapshot) (caveats []string) {
	for _, census := range state.UngeneratedOf(snapshot) {
		if census.Unread != "" {
			caveats = append(caveats, "the triggers of policy "+census.Policy.Key()+" were not checked for what it generates: "+census.Unread)
		}
	}
	return slices.Compact(caveats)
}
