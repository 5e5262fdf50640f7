package doctor

import (
	"fmt"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/words"
)

var stuckRollout = check{
	name:  "stuck-rollout",
	finds: "an unfinished rollout of the admission controller, which freezes the webhooks",
	needs: kube.Controllers, sweeps: kube.Pods | kube.Policies,
	run: func(c *cluster) {
		controller := c.Install.Controller(admission.Admission)
		if controller == nil || !controller.RollingOut || controller.Desired == 0 {
			return
		}
		evidence := []string{"It has more Pods than it wants, which Kyverno takes for a rolling update."}
		for _, pod := range c.Install.PodsOf(controller) {
			if !pod.Ready {
				evidence = append(evidence,
					fmt.Sprintf("%s is %s, %s after its creation.", pod.Name, pod.Status, words.Span(c.now.Sub(pod.Created))))
			}
		}
		c.report(warning, Finding{
			Object:      controller.Ref,
			Message:     "The rollout of " + controller.Key() + " has not finished, so the webhooks are frozen.",
			Evidence:    strings.Join(evidence, "\n"),
			Consequence: "A policy that is made meanwhile is accepted and never called. So is a new kind in an old policy.",
			Fix:         c.thaw(),
		})
	},
}
