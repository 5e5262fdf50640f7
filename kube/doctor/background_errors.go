package doctor

import (
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/words"
)

var backgroundErrors = check{
	name:  "background-errors",
	finds: "a generate or mutate-existing rule that fails in the background",
	needs: kube.UpdateRequests | kube.Policies,
	run: func(c *cluster) {
		queues, _ := c.Queues()
		told := map[string]bool{}
		for _, queue := range queues {
			// A missing right has a check of its own. An error from before the policy's last edit may be mended.
			if queue.Error == "" || queue.Mended || len(queue.Lacks) > 0 || queue.Policy == nil || told[queue.Key] ||
				queue.Count == 0 && queue.ErrorAt.Before(queue.Policy.Writes.Spec) {
				continue
			}
			told[queue.Key] = true
			c.report(warning, Finding{
				Object:      queue.Policy.Ref,
				Message:     "Policy " + queue.Key + " has failed in the background.",
				Evidence:    words.Join(": ", strings.TrimSpace(queue.Trigger.String()), queue.Error),
				Consequence: "Kyverno gives a request up after five failures, and tries again only when its trigger is written.",
				Fix:         "Mend the cause, and then write the trigger again. To follow it: " + c.command("kytop", "get", "updaterequests"),
			})
		}
	},
}
