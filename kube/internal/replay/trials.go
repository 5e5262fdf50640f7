package replay

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/kytop/kytop/kube/internal/dryrun"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// Trial is a request that a policy's mutate rules may act on, with what the cluster would store for it today.
type Trial struct {
	Request
	// Sent is the object as admission gets it. Live is nil for a CREATE.
	Sent, Live, Stored json.RawMessage
}

// Trials sends the cluster's own objects whole, since the API server then adds no default that would hide what a policy was given.
// Strip takes the policy's earlier work off an object, as far as that can be done without such a default coming in its place.
func (r Recorder) Trials(ctx context.Context, old *policy.Policy, strip func(json.RawMessage) json.RawMessage) (trials []Trial, lacking []string) {
	r.keepsStored = true
	objects, lacking := r.sample(ctx, old)
	for _, o := range objects {
		copied := renamed(o.Ref).of(dryrun.Sendable(o.Ref, o.document))
		trials = append(trials,
			Trial{Request: create(o.Ref, copied), Sent: copied},
			Trial{Request: update(o.Ref, "", annotated), Sent: variant{patch: annotated}.of(o.document), Live: o.document})
		if stripped := strip(copied); !plan.Same(stripped, copied) {
			trials = append(trials, Trial{Request: create(o.Ref, stripped), Sent: stripped})
		}
	}
	trials = lists.Filter(trials, func(trial Trial) bool { return r.judges(old, trial.Request, trial.Sent) })
	for i, answer := range r.sendAll(ctx, lists.Map(trials, func(trial Trial) Request { return trial.Request })) {
		if trials[i].Stored = answer.stored; answer.lack != "" && !slices.Contains(lacking, answer.lack) {
			lacking = append(lacking, answer.lack)
		}
	}
	return lists.Without(trials, func(trial Trial) bool { return trial.Stored == nil || changedMeanwhile(trial.Live, trial.Stored) }), lacking
}
