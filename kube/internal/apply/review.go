package apply

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/kytop/kytop/kube/internal/harmless"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

// Review is a plan after its server dry run. Only a Review can be applied.
type Review struct {
	*plan.Plan
	// Rehearsal has the dry run's outcome for each step.
	Rehearsal []plan.Outcome
	// Remarks are what applying it has found out, beside the outcomes.
	Remarks []plan.Note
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
	a.warnOfGenerating(ctx, p)
	for i, outcome := range review.Rehearsal {
		if outcome.Status == plan.Done && slices.ContainsFunc(review.Rehearsal, breaks(outcome.Step)) {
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

func unlinked(step plan.Step) plan.Outcome {
	return plan.Outcome{Step: step, Status: plan.Cancelled, Detail: "not sent, as it works only together with a step that fails"}
}

// breaks reports whether an outcome keeps a step from being sent.
func breaks(step plan.Step) func(plan.Outcome) bool {
	return func(other plan.Outcome) bool { return step.Linked && other.Step.Group == step.Group && !other.OK() }
}
