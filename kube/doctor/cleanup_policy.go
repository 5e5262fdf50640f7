package doctor

import (
	"fmt"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
)

var cleanupPolicy = check{
	name: "cleanup-policy", finds: "a cleanup policy that misses runs, never runs, runs every second or lacks rights", needs: kube.Cleaners | kube.Controllers,
	run: func(c *cluster) {
		for _, cleaner := range c.Cleaners {
			fate, state := c.CleanerFate(cleaner, c.now), cleaner.Run(c.now).State
			f := Finding{
				Object: cleaner.Ref, Message: strings.TrimSuffix("It does not work as written: "+fate.Reason, ".") + ".",
				Evidence:    fmt.Sprintf("Its schedule is %q, and it deletes %s.", cleaner.Schedule, strings.Join(cleaner.Matches(), ", ")),
				Consequence: "What it should delete stays, and its status shows no error.",
				Fix:         "Give it five cron fields that name a real date: " + c.on("kubectl", cleaner.Ref, "edit"),
			}
			controller := c.Install.Controller(admission.Cleanup)
			switch {
			case state == "constant":
				f.Consequence = "It lists and deletes without pause, and loads the API server."
			case state == "never":
			case fate.Brief == "no RBAC":
				f.Fix = c.command("kytop", "rbac", "cleanup")
			case state == "missed" && controller != nil:
				f.Fix = "A run that keeps failing is not scheduled again. See why, then restart it:\n" +
					c.on("kubectl", controller.Ref, "logs") + "\n" + c.on("kubectl", controller.Ref, "rollout", "restart")
			default:
				continue
			}
			c.report(warning, f)
		}
	},
}
