package collect

import (
	"cmp"
	"slices"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/refused"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
)

// failedCreate is a controller's Event about a webhook that could not be called, or else about a denial.
type failedCreate struct {
	failure *admission.Failure
	refusal *refused.Creation
}

func decodeFailedCreate(kind plan.Ref, raw []byte) (*failedCreate, error) {
	refusal, err := refused.Decode(kind, raw)
	if refusal != nil {
		return &failedCreate{refusal: refusal}, nil
	}
	failure, failureErr := admission.DecodeFailure(kind, raw)
	if failure == nil {
		return nil, cmp.Or(err, failureErr)
	}
	return &failedCreate{failure: failure}, nil
}

// failedCreates serves two feeds from one watch, since each watch on Events costs the server a scan. Its lists come newest first.
type failedCreates struct {
	events   *feed.Group[failedCreate]
	failures []*admission.Failure
	refusals []*refused.Creation
}

func newFailedCreates(env *feed.Env) *failedCreates {
	return &failedCreates{events: feed.NewGroup(env, decodeFailedCreate, nil)}
}

func (f *failedCreates) collect(r *round) {
	served := state.Failures
	if r.wanted&served == 0 {
		served = state.Denials
	}
	if changed := gather(r, served, f.events, r.eventsWith("FailedCreate")); len(changed) > 0 {
		f.split()
	}
	if served == state.Failures {
		r.note(state.Denials, f.events.Statuses()...)
		r.Failures = f.failures
	}
}

func (f *failedCreates) split() {
	f.failures, f.refusals = nil, nil
	for _, event := range f.events.All() {
		if event.failure != nil {
			f.failures = append(f.failures, event.failure)
		} else {
			f.refusals = append(f.refusals, event.refusal)
		}
	}
	slices.SortStableFunc(f.failures, func(a, b *admission.Failure) int { return b.At.Compare(a.At) })
	slices.SortStableFunc(f.refusals, func(a, b *refused.Creation) int { return b.At.Compare(a.At) })
}
