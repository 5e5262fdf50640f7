package doctor

import (
	"fmt"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/words"
)

var failingOpen = check{
	name: "failing-open", finds: "a request that was let through because a webhook could not be called",
	needs: kube.Policies | kube.Webhooks, consults: kube.Traffic | kube.Callers,
	run: func(c *cluster) {
		for _, open := range state.FailingOpen(c.Snapshot) {
			f := Finding{
				Subject: "webhook " + open.Name,
				Message: fmt.Sprintf("%s went past %s unjudged %s.",
					words.Count(int(open.FailedOpen), "request"), keysOf(open.Policies), over(open.Window, "the API server")),
				Evidence: fmt.Sprintf("Of %s of %s, %d failed, and its failure policy is Ignore. Other API servers keep counts of their own.",
					words.Count(int(open.Count), "call"), open.Name, open.FailedOpen),
				Consequence: "Objects may have been admitted that these policies would have refused or changed.",
				Fix: "See whether it still happens: " + c.command("kytop", "get", "traffic", "--by", "webhook") +
					"\nA background scan reports the violations that got in.",
			}
			if len(open.Policies) == 1 {
				f.Object = open.Policies[0].Ref
			}
			c.report(warning, f)
		}
	},
}
