package apply

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/journal"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/plan"
)

// cacheLag is how long Kyverno's informers are given to see a write before the next one relies on it.
const cacheLag = time.Second

// run is the applying of one review.
type run struct {
	*Review
	line journal.Line
	// outcomes are those of the steps that have had their turn.
	outcomes []plan.Outcome
	touched  bool
	// takesBack means that the guard has ended the plan.
	takesBack bool
}

// Apply sends the steps that passed their dry run, in order, and returns an outcome for every step.
// One failure stops only linked steps. Cancelling stops before the next step, never within one.
func (r *Review) Apply(ctx context.Context, progress func(done, of int)) ([]plan.Outcome, error) {
	a := r.applier
	if reason := a.Cluster.ReadOnly; reason != "" {
		return nil, fmt.Errorf("read-only (%s)", reason)
	}
	if offline := a.Snapshot().Offline; offline != "" && !r.Fresh {
		return nil, errors.New("nothing was changed, because the data is stale: " + offline)
	}
	applying := &run{Review: r, line: journal.Line{
		Plan: strings.ToLower(rand.Text()[:8]), Title: r.Title, Undoes: r.Undoes,
		Cluster: a.Cluster.ID, Server: a.Cluster.Server, Context: a.Cluster.Context,
		User: cmp.Or(a.Env.Client.WhoAmI(ctx).Username, a.User),
	}}
	for i := range r.Steps {
		outcome := applying.next(ctx, i)
		applying.outcomes = append(applying.outcomes, outcome)
		if progress != nil && outcome.Status != plan.Cancelled {
			progress(i+1, len(r.Steps))
		}
	}
	applying.finish(ctx)
	return applying.outcomes, nil
}

func (r *run) next(ctx context.Context, index int) plan.Outcome {
	step := r.Steps[index]
	unsent := plan.Outcome{Step: step, Status: plan.Cancelled, Detail: "not sent"}
	switch {
	case r.Rehearsal[index].Status != plan.Done:
		return r.Rehearsal[index]
	case r.takesBack, ctx.Err() != nil:
		return unsent
	case slices.ContainsFunc(r.outcomes, breaks(step)):
		return unlinked(step)
	}
	if err := r.waitFor(ctx, index); err != nil && ctx.Err() == nil {
		return plan.Outcome{Step: step, Status: plan.Failed, Detail: "not sent, because " + err.Error()}
	}
	skip := r.askGuard(ctx)
	switch {
	case r.takesBack, ctx.Err() != nil:
		return unsent
	case skip != "":
		return plan.Outcome{Step: step, Status: plan.Needless, Detail: skip}
	}
	r.line.Index = index
	return r.applier.sendJournalled(ctx, r.line, step, slices.ContainsFunc(r.outcomes, prepared(step)))
}

// prepared reports whether an outcome has moved a step's object on by one generation.
func prepared(step plan.Step) func(plan.Outcome) bool {
	return func(earlier plan.Outcome) bool {
		return earlier.Step.Prepares && earlier.Status == plan.Done && earlier.Step.Object.UID == step.Object.UID
	}
}

func (r *run) waitFor(ctx context.Context, index int) error {
	step, previous := r.Steps[index], r.Steps[max(0, index-1)]
	// Kyverno must have seen what one kind of step did before the next kind relies on it.
	if step.Linked && !step.Met && (previous.Verb != step.Verb || previous.Object.Kind != step.Object.Kind) {
		feed.Sleep(ctx, cacheLag)
	}
	if len(step.Awaits) == 0 {
		return nil
	}
	// A policy is not in force as it should be until it has loaded its exceptions.
	if !slices.ContainsFunc(r.Steps[index:], func(later plan.Step) bool { return later.Object.GroupResource() == api.CELExceptions }) {
		r.touch(ctx)
	}
	return r.applier.await(ctx, step.Awaits)
}

func (r *run) askGuard(ctx context.Context) (skip string) {
	if r.Guard == nil || r.takesBack || ctx.Err() != nil {
		return ""
	}
	ruling := r.Guard(ctx, r.outcomes)
	r.Remarks = append(r.Remarks, ruling.Notes...)
	r.takesBack = ruling.TakeBack
	return ruling.Skip
}

func (r *run) finish(ctx context.Context) {
	if !slices.ContainsFunc(r.outcomes, mayStand) {
		return
	}
	r.touch(ctx)
	r.askGuard(ctx)
	switch {
	case r.takesBack:
		// Stopping now would leave in force what has been found to do harm.
		r.takeBack(context.WithoutCancel(ctx))
	case !lists.All(r.outcomes, plan.Outcome.OK):
		r.warn(halfway(r.Plan, r.line.Plan, r.outcomes))
	case r.Guard != nil && ctx.Err() != nil:
		r.warn("It was interrupted before its last check. To take it back, run kytop undo " + r.line.Plan + ".")
	}
}

func mayStand(outcome plan.Outcome) bool {
	return outcome.Status == plan.Done || outcome.Status == plan.Altered || outcome.Status == plan.Unknown
}

func (r *run) warn(text string) {
	if text != "" {
		r.Remarks = append(r.Remarks, plan.Note{Text: text, Warning: true})
	}
}
