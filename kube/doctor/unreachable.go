package doctor

import (
	"fmt"
	"slices"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/cause"
	"github.com/kytop/kytop/kube/words"
)

var unreachable = check{
	name:  "unreachable",
	finds: "a webhook that looks ready while Events or leases say that calls to it fail",
	needs: kube.Failures | kube.Webhooks | kube.Backends,
	run: func(c *cluster) {
		failure, doubt := c.Unreachable(c.now), c.Doubt(c.now)
		if failure == nil {
			c.reportDoubt(doubt)
			return
		}
		hook := c.Webhooks[max(0, slices.IndexFunc(c.Webhooks, func(hook admission.Webhook) bool { return hook.Name == failure.Webhook }))]
		why := cause.OfCall(failure.Message)
		finding := Finding{
			Subject: failure.Webhook,
			Message: "Ready but unreachable: the API server failed to call this webhook, as " + why.String() + ".",
			Evidence: fmt.Sprintf("%s ago, on %s: %s\n%s",
				words.Span(c.now.Sub(failure.At)), failure.Object, failure.Message, c.DescribeProbe(c.now)),
			Consequence: "While that lasts, writes fail although Kyverno's pods are Ready.",
			Fix:         c.mendCall(hook, why),
		}
		if doubt == "" {
			finding.Message = "The API server did not trust Kyverno's certificate a moment ago."
			finding.Consequence = "A probe has been admitted since, but it reaches only one replica. Writes that reach another may fail."
			c.report(warning, finding)
			return
		}
		finding.Fix += "\n" + c.unlock()
		c.report(critical, finding)
	},
}

// reportDoubt waits for a probe that is on its way.
func (c *cluster) reportDoubt(doubt string) {
	if doubt == "" || c.Loading(kube.Proof) || len(c.Blocking(c.now)) > 0 {
		return
	}
	c.report(warning, Finding{
		Subject:     "admission",
		Message:     "It is unknown whether admission works.",
		Evidence:    "The webhooks look ready, but " + doubt + ".",
		Consequence: "If Kyverno is dead behind Ready Pods, writes fail now.",
		Fix:         "Have someone who may create Pods run: " + c.command("kytop", "get", "health", "--probe"),
	})
}
