// Package replay shows by dry runs whether a change of policies changes admission's answers.
//
// It chooses a few of the cluster's own objects, records the answer to some requests about each, and later sends the same again.
package replay

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/harmless"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/policy"
)

// Recorder sends from one cluster's snapshot, as the user.
type Recorder struct {
	Env    *feed.Env
	Sender harmless.Sender
	// Snapshot has the reports by which objects are chosen.
	Snapshot *state.Snapshot
	// keepsStored is set for a policy that changes objects.
	keepsStored bool
}

// Exchange is a request with the answer that it first got.
type Exchange struct {
	Request
	Before Answer
	// unsteady are the stored fields that differ from one time to the next.
	unsteady []string
}

// Recording is the requests that got an answer. Lacking says why others got none, or could not be made.
type Recording struct {
	recorder  Recorder
	Exchanges []Exchange
	Lacking   []string
}

// Record makes requests about the objects that a policy judges, and about some that it does not, and sends them.
func (r Recorder) Record(ctx context.Context, old *policy.Policy) *Recording {
	r.keepsStored = changesObjects(old)
	objects, lacking := r.sample(ctx, old)
	recording := &Recording{recorder: r, Lacking: lacking}
	requests := []Request{accessReview()}
	for _, object := range objects {
		requests = append(requests, r.requestsAbout(old, object)...)
	}
	answers := r.sendAll(ctx, requests)
	again := answers
	// A time that a policy writes is exact to the second.
	if r.keepsStored && feed.Sleep(ctx, retryAfter) {
		again = r.sendAll(ctx, requests)
	}
	for i, answer := range answers {
		exchange := Exchange{Request: requests[i], Before: answer, unsteady: unsteady(requests[i], answer, again[i])}
		exchange.Judged = exchange.Judged || answer.deniedBy(old)
		if answer.Verdict != Unanswered {
			recording.Exchanges = append(recording.Exchanges, exchange)
		} else if answer.lack != "" && !slices.Contains(recording.Lacking, answer.lack) {
			recording.Lacking = append(recording.Lacking, answer.lack)
		}
	}
	return recording
}

// Judged counts the requests that the old policy judges.
func (r *Recording) Judged() int {
	return len(lists.Filter(r.Exchanges, func(exchange Exchange) bool { return exchange.Judged }))
}

// Change is a request that is now answered otherwise.
type Change struct {
	Exchange
	After Answer
}

func (c Change) stands() bool {
	return c.After.Verdict != c.Before.Verdict || len(c.storedOtherwise(c.After)) > 0
}

func (c Change) String() string {
	if differences := c.storedOtherwise(c.After); len(differences) > 0 {
		return describeStored(c.Request, differences)
	}
	return fmt.Sprintf("%s was %s, and is now %s", c.Request, c.Before, c.After)
}

// A changed answer is asked for again, since a replica may lag and one call of a new webhook may fail.
const (
	mostTries  = 4
	retryAfter = time.Second
)

// Replay sends the requests again. It counts those that could be compared, and lists those whose answer has changed for good.
func (r *Recording) Replay(ctx context.Context) (compared int, changes []Change) {
	compared = len(r.Exchanges)
	for _, exchange := range r.Exchanges {
		changes = append(changes, Change{Exchange: exchange})
	}
	for try := range mostTries {
		if len(changes) == 0 || try > 0 && !feed.Sleep(ctx, retryAfter) {
			break
		}
		var requests []Request
		for _, change := range changes {
			requests = append(requests, change.Request)
		}
		for i, answer := range r.recorder.sendAll(ctx, requests) {
			changes[i].After = answer
		}
		moot := lists.Filter(changes, func(change Change) bool { return change.After.moot })
		compared -= len(moot)
		changes = lists.Without(changes, func(change Change) bool { return change.After.moot || !change.stands() })
	}
	return compared, changes
}

func (r Recorder) sendAll(ctx context.Context, requests []Request) []Answer {
	replies, failures := make([]harmless.Reply, len(requests)), make([]error, len(requests))
	r.Env.InParallel(ctx, len(requests), func(i int) {
		replies[i], failures[i] = r.Sender.Send(ctx, harmless.Request{Request: requests[i].http, Object: requests[i].Object})
	})
	discretion := state.DiscretionOf(r.Snapshot)
	var answers []Answer
	for i, request := range requests {
		answer := answerOf(request, cmp.Or(ctx.Err(), failures[i]))
		answer.refusal = discretion.Refusal(request.Object, answer.refusal)
		if r.keepsStored && failures[i] == nil && request.Operation != match.Delete {
			answer.stored = replies[i].Body
		}
		answers = append(answers, answer)
	}
	return answers
}
