package collect

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/report"
)

// eventsWith renews its watch seldom: Events have no watch cache, so resuming a quiet one costs a full scan.
func (r *round) eventsWith(reason string) feed.Spec {
	return feed.Spec{Resource: api.Events, Fields: "reason=" + reason, Fallback: r.scope.Home, Renew: 25 * time.Minute}
}

// mostObjectsAsked bounds the reads spent on telling real denials from false ones. The newest Events get them.
const mostObjectsAsked = 200

func collectDenials(env *feed.Env, creates *failedCreates) part {
	events := feed.NewGroup(env, report.DecodeDenial, func(a, b *report.Denial) int { return b.At.Compare(a.At) })
	// The time is part of the question, so that a later Event about the same name is not answered from before it.
	type question struct {
		object plan.Ref
		since  time.Time
	}
	objects := feed.NewQuestions(env, 10*time.Minute, func(ctx context.Context, q question, _ *plan.Meta) (*plan.Meta, error) {
		// The Event can come before the object is stored.
		feed.Sleep(ctx, min(time.Second, q.since.Add(time.Second).Sub(env.Client.Clock.Now())))
		reply, err := env.Client.Do(ctx, api.Request{Path: q.object.Path(), Accept: api.MetadataOnly})
		if err != nil {
			return nil, nil
		}
		return api.DecodeMeta(q.object, reply.Body)
	})
	makers := feed.NewQuestions(env, 10*time.Minute, func(ctx context.Context, maker plan.Ref, _ *plan.Ref) (*plan.Ref, error) {
		return readWorkloadOf(ctx, env.Client, maker)
	})
	return func(r *round) {
		gather(r, state.Denials, events, r.eventsWith("PolicyViolation"))
		// Without the policies a false denial would show for a moment, and be announced.
		if r.wanted&state.Policies != 0 && r.Loading(state.Policies) {
			r.note(state.Denials, feed.Status{State: feed.Loading})
			return
		}
		asked := 0
		r.Denials = state.RealDenials(r.Snapshot, events.All(), func(denial *report.Denial) (*plan.Meta, bool) {
			object, err := state.Addressable(r.Snapshot, denial.Object)
			asked++
			if err != nil || asked > mostObjectsAsked {
				return nil, true
			}
			answer := objects.Get(question{object: object, since: denial.At})
			return answer.Value, answer.Known
		})
		find := r.finding(makers)
		r.Denials = state.WithWorkloads(r.Denials, find)
		if r.wanted&state.Denials != 0 {
			r.Denials = state.WithRefusedCreations(r.Snapshot, r.Denials, creates.refusals, find)
		}
		r.Denials = state.DiscretionOf(r.Snapshot).Denials(r.Denials)
	}
}

// finding asks about a bounded number of makers. The newest Events get the answers.
func (r *round) finding(makers *feed.Questions[plan.Ref, *plan.Ref]) state.FindWorkload {
	asked := map[plan.Ref]*plan.Ref{}
	return func(named plan.Ref) *plan.Ref {
		if _, known := asked[named]; !known && len(asked) < mostObjectsAsked {
			if maker, err := state.Addressable(r.Snapshot, named); err == nil {
				asked[named] = makers.Get(maker).Value
			}
		}
		return asked[named]
	}
}

// readWorkloadOf gives a ReplicaSet's or a Job's controller, or else the object itself. It is nil if that does not exist.
func readWorkloadOf(ctx context.Context, client *api.Client, maker plan.Ref) (*plan.Ref, error) {
	raw, err := client.Get(ctx, maker, api.MetadataOnly)
	var head metav1.PartialObjectMetadata
	if api.Gone(err) {
		return nil, nil
	}
	if err = cmp.Or(err, json.Unmarshal(raw, &head)); err != nil {
		return nil, err
	}
	if owner := metav1.GetControllerOf(&head); owner != nil && exception.Knows(owner.Kind) {
		maker.APIVersion, maker.Kind, maker.Name = owner.APIVersion, owner.Kind, owner.Name
	}
	maker.Resource = ""
	return &maker, nil
}
