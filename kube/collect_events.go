package kube

import (
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/report"
)

var eventType = api.Builtin("v1", "Event", "events", true)

// eventsWith renews its watch seldom: Events have no watch cache, so resuming a quiet one costs a full scan.
func (r *round) eventsWith(reason string) feed.Spec {
	return feed.Spec{Resource: eventType, Fields: "reason=" + reason, Fallback: r.options.Home, Renew: 25 * time.Minute}
}

func collectEvents(env *feed.Env) collector {
	denials := feed.NewGroup(env, report.DecodeDenial, func(a, b *report.Denial) int { return b.At.Compare(a.At) })
	failures := feed.NewGroup(env, admission.DecodeFailure, func(a, b *admission.Failure) int { return b.At.Compare(a.At) })
	return func(r *round) {
		gather(r, Failures, failures, r.eventsWith("FailedCreate"))
		r.Failures = failures.All()
		gather(r, Denials, denials, r.eventsWith("PolicyViolation"))
		r.Denials = denials.All()
	}
}
