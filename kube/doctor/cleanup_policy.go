package doctor

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/ttl"
)

var cleanupPolicy = check{
	name:  "cleanup-policy",
	finds: "a cleanup policy that is paused, misses runs, never runs, runs every second, lacks rights, or is stopped by resource filters or a policy",
	needs: kube.Cleaners | kube.Controllers,
	run: func(c *cluster) {
		for _, cleaner := range c.Cleaners {
			fate, run := c.CleanerFate(cleaner, c.now), cleaner.Run(c.now).State
			f := Finding{
				Object: cleaner.Ref, Message: strings.TrimSuffix(cleaner.Key()+" does not work as written: "+fate.Reason, ".") + ".",
				Evidence:    fmt.Sprintf("Its schedule is %q, and it deletes %s.", cleaner.Schedule, strings.Join(cleaner.Matches(), ", ")),
				Consequence: "What it should delete stays, and its status shows no error.",
				Fix:         "Give it five cron fields that name a real date: " + c.on("kubectl", cleaner.Ref, "edit"),
			}
			controller := c.Install.Controller(admission.Cleanup)
			switch {
			case run == ttl.RunConstant:
				f.Consequence = "It lists and deletes without pause, and loads the API server."
			case run == ttl.RunNever:
			case run == ttl.RunPaused:
				f.Message, f.Fix = cleaner.Key()+" is paused.", c.on("kytop", cleaner.Ref, "cleanup", "resume")
				c.report(info, f)
				continue
			case fate.Cause == kube.ByRBAC:
				f.Fix = c.command("kytop", "rbac", "cleanup")
			case fate.Cause == state.ByPolicy:
				f.Fix = letDeletesPass
			case fate.Cause == kube.ByFilter:
				f.Fix = "Take that entry out of config.resourceFilters in the chart's values, " +
					"which makes admission judge those objects too. " +
					"Or give the objects a TTL, which no filter stops."
			case fate.Cause == state.ByRelease:
				f.Fix = "Take out the kind that it cannot list. Any edit of its spec makes Kyverno schedule it again: " + c.on("kubectl", cleaner.Ref, "edit")
			case run == ttl.RunMissed && controller != nil:
				f.Fix = cmp.Or(c.stopped(controller), "A run that keeps failing is not scheduled again. "+c.revive(controller))
			default:
				continue
			}
			c.report(warning, f)
		}
	},
}
