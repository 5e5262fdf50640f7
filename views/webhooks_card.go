package views

import (
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

var webhooksCard = card(webhooks, buildWebhooksCard)

func buildWebhooksCard(in Input) *Sheet {
	if len(in.Webhooks) == 0 {
		return &Sheet{Empty: "No Kyverno webhooks."}
	}
	briefly := func(hooks []admission.Webhook) string {
		resources, namespaces := in.Reach(hooks)
		if !in.Live(kube.Namespaces) {
			return resources[0]
		}
		return resources[0] + " in " + words.Count(len(namespaces), "namespace")
	}
	return &Sheet{Notes: facts(closedShare(in.Webhooks, "block if down"), outageLine(in, briefly), callableLine(in))}
}

// callableLine says what keeps webhooks from being called or, if nothing does, when their first CA expires.
func callableLine(in Input) Line {
	var soonest admission.Webhook
	for _, w := range in.Webhooks {
		if !w.CAExpires.IsZero() && (soonest.CAExpires.IsZero() || w.CAExpires.Before(soonest.CAExpires)) {
			soonest = w
		}
	}
	hasCA := !soonest.CAExpires.IsZero()
	broken, _ := splitBroken(in)
	switch {
	case hasCA && in.Now.After(soonest.CAExpires):
		return Text(theme.Bad, "CA has expired")
	case len(broken) > 0:
		return Line{counted(len(broken), "cannot be called", theme.Bad)}
	case hasCA:
		return Text(caSpan(soonest, in.Now).Role, "CA expires in "+words.Span(soonest.CAExpires.Sub(in.Now)))
	}
	return nil
}
