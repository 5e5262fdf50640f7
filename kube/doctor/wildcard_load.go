package doctor

import (
	"fmt"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/words"
)

var wildcardLoad = check{
	name: "wildcard-load", finds: "a wildcard rule that draws most of Kyverno's load",
	needs: kube.Policies | kube.Webhooks, consults: kube.Traffic,
	run: func(c *cluster) {
		draw, most := state.WildcardDraw(c.Snapshot)
		if !most {
			return
		}
		f := Finding{
			Subject: "policies " + keysOf(draw.Policies),
			Message: fmt.Sprintf("The wildcard kinds of %s draw %d%% of Kyverno's calls.", keysOf(draw.Policies), 100*draw.Calls/draw.Of),
			Evidence: fmt.Sprintf("%d of %d calls %s were for kinds that no policy names: %s.",
				draw.Calls, draw.Of, over(draw.Window, "Kyverno"), words.List(draw.Kinds, 5)),
			Consequence: "Each write of those kinds waits for Kyverno, and under the failure policy Fail stops when Kyverno does.",
			Fix:         "Name the kinds that the rule is meant for. To see who sends the load: " + c.command("kytop", "get", "traffic", "--by", "kind"),
		}
		if len(draw.Policies) == 1 {
			f.Object = draw.Policies[0].Ref
		}
		c.report(warning, f)
	},
}
