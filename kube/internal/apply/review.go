package apply

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/harmless"
	"github.com/kytop/kytop/kube/internal/journal"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

// Review is a plan after its server dry run. Only a Review can be applied.
type Review struct {
	*plan.Plan
	// Rehearsal has the dry run's outcome for each step.
	Rehearsal []plan.Outcome
	// touches are those of the plan's that passed their dry run.
	touches []plan.Step
	applier *Applier
}

// Passed counts the steps that the server would take.
func (r *Review) Passed() int {
	passed := 0
	for _, outcome := range r.Rehearsal {
		if outcome.Status == plan.Done {
			passed++
		}
	}
	return passed
}

// Rehearse dry-runs each step on the server, unless Kyverno would act on that. Progress, if set, is told how many are done.
func (a *Applier) Rehearse(ctx context.Context, p *plan.Plan, progress func(done, of int)) (*Review, error) {
	review := &Review{Plan: p, Rehearsal: make([]plan.Outcome, len(p.Steps)), applier: a}
	var sender harmless.Sender
	if len(p.Steps)+len(p.Touches) > 0 {
		sender = harmless.NewSender(ctx, a.Env.Client, a.Snapshot(), a.Fresh)
	}
	unchecked := make([]string, len(p.Steps))
	var done atomic.Int64
	a.Env.InParallel(ctx, len(p.Steps), func(i int) {
		review.Rehearsal[i], unchecked[i] = a.rehearse(ctx, sender, p.Steps[i])
		if progress != nil {
			progress(int(done.Add(1)), len(p.Steps))
		}
	})
	warnOfUnchecked(p, unchecked)
	broken := review.Passed() < len(p.Steps)
	for i, outcome := range review.Rehearsal {
		if broken && outcome.Step.Linked && outcome.Status == plan.Done {
			review.Rehearsal[i] = unlinked(outcome.Step)
		}
	}
	for _, touch := range p.Touches {
		if outcome, _ := a.rehearse(ctx, sender, touch); outcome.OK() {
			review.touches = append(review.touches, touch)
		} else {
			p.Warn("%s", a.untouched(outcome))
		}
	}
	return review, ctx.Err()
}

// warnOfUnchecked takes for each step why its dry run was withheld, if it was.
func warnOfUnchecked(p *plan.Plan, reasons []string) {
	objects := map[string][]string{}
	for i, reason := range reasons {
		if reason != "" {
			objects[reason] = append(objects[reason], p.Steps[i].Object.String())
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(objects)) {
		p.Warn("The server has not checked the change to %s, so it may still refuse it. No dry run was sent, because %s.",
			words.List(objects[reason], 3), reason)
	}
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
	line := journal.Line{
		Plan: strings.ToLower(rand.Text()[:8]), Title: r.Title, Undoes: r.Undoes,
		Cluster: a.Cluster.ID, Server: a.Cluster.Server, Context: a.Cluster.Context,
		User: cmp.Or(a.Env.Client.WhoAmI(ctx).Username, a.User),
	}
	outcomes := make([]plan.Outcome, len(r.Steps))
	for i, step := range r.Steps {
		outcomes[i] = r.Rehearsal[i]
		if outcomes[i].Status != plan.Done {
			continue
		}
		// Kyverno must have seen what one kind of step did before the next kind relies on it.
		if step.Linked && i > 0 && (r.Steps[i-1].Verb != step.Verb || r.Steps[i-1].Object.Kind != step.Object.Kind) {
			feed.Sleep(ctx, cacheLag)
		}
		if ctx.Err() != nil {
			outcomes[i] = plan.Outcome{Step: step, Status: plan.Cancelled, Detail: "not sent"}
			continue
		}
		if step.Linked && !lists.All(outcomes[:i], plan.Outcome.OK) {
			outcomes[i] = unlinked(step)
			continue
		}
		if err := a.await(ctx, step.Awaits); err != nil {
			outcomes[i] = plan.Outcome{Step: step, Status: plan.Failed, Detail: "not sent, because " + err.Error()}
			continue
		}
		line.Index = i
		outcomes[i] = a.sendJournalled(ctx, line, step)
		if progress != nil {
			progress(i+1, len(r.Steps))
		}
	}
	r.touch(ctx, line, outcomes)
	return outcomes, nil
}

func unlinked(step plan.Step) plan.Outcome {
	return plan.Outcome{Step: step, Status: plan.Cancelled, Detail: "not sent, as it works only together with a step that fails"}
}

// sendJournalled writes the intent first, so that a crash loses no record of a write.
func (a *Applier) sendJournalled(ctx context.Context, line journal.Line, step plan.Step) plan.Outcome {
	line.Command = step.Kubectl(a.Cluster.Context)
	record := func(outcome plan.Outcome) error {
		line.Time = a.Env.Client.Clock.Now()
		line.Step = outcome.Step
		line.Outcome = outcome.Status
		line.Detail = outcome.Detail
		return a.Journal.Append(line)
	}
	if err := record(plan.Outcome{Step: step, Status: plan.Pending}); err != nil {
		return plan.Outcome{Step: step, Status: plan.Failed, Detail: "not sent, because the journal cannot be written: " + err.Error()}
	}
	if !step.Touch {
		a.applied.forget(step.Object)
	}
	outcome := a.send(context.WithoutCancel(ctx), step)
	a.applied.remember(outcome)
	if err := record(outcome); err != nil {
		outcome.Warnings = append(outcome.Warnings, "the outcome is not in the journal: "+err.Error())
	}
	return outcome
}

// cacheLag is how long Kyverno's informers are given to see a write before a touch makes it read them.
const cacheLag = time.Second

// touch goes ahead even after cancelling, since what was applied may have no effect without it.
func (r *Review) touch(ctx context.Context, line journal.Line, outcomes []plan.Outcome) {
	applied := slices.IndexFunc(outcomes, func(o plan.Outcome) bool { return o.Status == plan.Done || o.Status == plan.Unknown })
	if applied < 0 || len(r.touches) == 0 {
		return
	}
	feed.Sleep(ctx, cacheLag)
	for i, touch := range r.touches {
		line.Index = len(r.Steps) + i
		if outcome := r.applier.sendJournalled(ctx, line, touch); !outcome.OK() {
			outcomes[applied].Warnings = append(outcomes[applied].Warnings, r.applier.untouched(outcome))
		}
	}
}

func (a *Applier) untouched(outcome plan.Outcome) string {
	return fmt.Sprintf("%s cannot be annotated (%s), so Kyverno may not notice this change until someone runs: %s",
		outcome.Step.Object, outcome.Detail, outcome.Step.Kubectl(a.Cluster.Context))
}
