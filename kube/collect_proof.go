package kube

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
)

// collectProof probes the webhooks when they are in doubt, and marks those that could not be called.
func collectProof(env *feed.Env, prober *prober) collector {
	var basis atomic.Pointer[Snapshot]
	// The prober keeps the pace and the answer. This only runs it in the background, and makes a single read wait for it.
	runs := feed.NewQuestions(env, 0, func(ctx context.Context, _, none struct{}) (struct{}, error) {
		prober.run(ctx, basis.Load())
		return none, nil
	})
	return func(r *round) {
		status := feed.Status{Resource: api.Builtin("", "", "probe", false), State: feed.Live}
		grounds := Webhooks | Backends | Controllers | Pods | Namespaces
		if env.Once {
			grounds |= r.wanted & Failures
		}
		if r.wanted&Proof == 0 || r.Loading(grounds) {
			r.note(Proof, feed.Status{State: feed.Loading})
			return
		}
		r.probe = prober.last()
		if r.options.Probing == ProbeNever {
			r.probe = probe{outcome: probeImpossible, detail: probesOff}
		}
		wanted := r.needsProbe(r.now) || r.options.Probing == ProbeAlways && len(r.Webhooks) > 0
		if wanted && r.options.Probing != ProbeNever && prober.due() {
			basis.Store(&Snapshot{Cluster: r.Cluster, Webhooks: slices.Clone(r.Webhooks), Exclusions: r.Exclusions, Failures: r.Failures})
			runs.Get(struct{}{})
		}
		switch {
		case wanted && r.probe.outcome == notProbed:
			status.State = feed.Loading
		case wanted && r.probe.outcome == probeImpossible:
			status.State, status.Reason = feed.Failed, "kytop cannot probe the webhooks: "+r.probe.detail
		}
		r.note(Proof, status)
		r.markUncallable()
	}
}

func (r *round) markUncallable() {
	if r.probe.outcome != probeFailed {
		return
	}
	for i, hook := range r.Webhooks {
		if hook.FailsWith(*r.probe.failed) && hook.Broken(r.now) == "" {
			r.Webhooks[i].Backend, r.Webhooks[i].CallError = admission.BackendDown, r.probe.failed.CallError
		}
	}
}
