package doctor

import (
	"cmp"
	"fmt"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
)

var backlog = check{
	name: "backlog", finds: "a pile of ephemeral reports or UpdateRequests", needs: kube.Backlogs, sweeps: kube.Controllers | kube.Config,
	run: func(c *cluster) {
		const dangerous = 100_000
		for _, pile := range c.Survey.Backlogs {
			component, name := admission.Reports, pile.Resource.GroupResource()
			if pile.Resource.Resource == "updaterequests" {
				component = admission.Background
			}
			fix := fmt.Sprintf("The %s controller consumes them, and is not installed.", component)
			if controller := c.Install.Controller(component); controller != nil {
				fix = cmp.Or(c.stopped(controller), c.mendPods(controller), "See whether the controller that consumes them is throttled, "+
					"and if so raise its --clientRateLimitQPS and --clientRateLimitBurst: "+c.on("kubectl", controller.Ref, "logs"))
			}
			f := Finding{
				Subject:     name,
				Message:     fmt.Sprintf("%d %s are piling up.", pile.Count, name),
				Evidence:    fmt.Sprintf("Counted with a one-item list; changing by %+d a minute.", pile.PerMinute),
				Consequence: "They fill etcd, and can take the API server down.",
				Fix:         fix,
			}
			warnAt, criticalAt := kube.LargeBacklog, dangerous
			if limit := c.Config.UpdateRequestThreshold(); component == admission.Background {
				warnAt, criticalAt = min(warnAt, max(limit/2, 1)), min(criticalAt, limit)
				f.Consequence = fmt.Sprintf("From %d on, Kyverno drops new ones with only a log line (updateRequestThreshold). "+
					"Nothing is then generated or mutated in the background.", limit)
				f.Fix += "\nTo see whose they are: " + c.command("kytop", "get", "updaterequests")
			}
			switch {
			case pile.Count >= criticalAt:
				c.report(critical, f)
			case pile.Count >= warnAt:
				c.report(warning, f)
			case pile.Count < 0:
				f.Message = "The number of " + name + " is unknown."
				f.Evidence = "The server gives no remaining count, and listing them all could harm it."
				f.Fix = c.command("kubectl", "get", "--raw", "/metrics") + " | grep apiserver_storage_objects"
				c.report(info, f)
			}
		}
	},
}
