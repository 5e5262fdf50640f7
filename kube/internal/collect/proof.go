package collect

import (
	"context"
	"sync/atomic"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/state"
)

// collectProof probes the webhooks when they are in doubt, and marks those that could not be called.
func collectProof(env *feed.Env, prober *Prober) part {
	var basis atomic.Pointer[state.Snapshot]
	// The prober keeps the pace and the answer. This only runs it in the background, and makes a single read wait for it.
	runs := feed.NewQuestions(env, 0, func(ctx context.Context, _, none struct{}) (struct{}, error) {
		prober.run(ctx, basis.Load())
		return none, nil
	})
	return func(r *round) {
		status := feed.Status{Resource: api.Builtin("", "", "probe", false), State: feed.Live}
		grounds := state.Backends | state.Pods | state.DryRunFeeds
		if env.Once {
			grounds |= r.wanted & state.Failures
		}
		if r.wanted&state.Proof == 0 || r.Loading(grounds) {
			r.note(state.Proof, feed.Status{State: feed.Loading})
			return
		}
		r.Probe = prober.last()
		if r.scope.Probing == state.ProbeNever {
			r.Probe = probesOff
		}
		wanted := state.NeedsProbe(r.Snapshot, r.now) || r.scope.Probing == state.ProbeAlways && len(r.Webhooks) > 0
		if wanted && r.scope.Probing != state.ProbeNever && prober.due() {
			basis.Store(state.Detached(r.Snapshot))
			runs.Get(struct{}{})
		}
		switch {
		case wanted && r.Probe.Outcome == state.NotProbed:
			status.State = feed.Loading
		case wanted && r.Probe.Outcome == state.ProbeImpossible:
			status.State, status.Reason = feed.Failed, "kytop cannot probe the webhooks: "+r.Probe.Detail
		}
		r.note(state.Proof, status)
		r.markUncallable()
	}
}

func (r *round) markUncallable() {
	if r.Probe.Outcome != state.ProbeFailed {
		return
	}
	for i, hook := range r.Webhooks {
		if hook.FailsWith(*r.Probe.Failed) && hook.Broken(r.now) == "" {
			r.Webhooks[i].Backend, r.Webhooks[i].CallError = admission.BackendDown, r.Probe.Failed.CallError
		}
	}
}
