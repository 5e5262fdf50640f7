package apply

import (
	"context"
	"fmt"
	"slices"

	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/journal"
	"github.com/kytop/kytop/kube/plan"
)

// sendJournalled writes the intent first, so that a crash loses no record of a write.
func (a *Applier) sendJournalled(ctx context.Context, line journal.Line, step plan.Step, prepared bool) plan.Outcome {
	record := func(outcome plan.Outcome) error {
		line.Time = a.Env.Client.Clock.Now()
		line.Step = outcome.Step
		line.Outcome = outcome.Status
		line.Detail = outcome.Detail
		return a.Journal.Append(line)
	}
	outcome := plan.Outcome{Step: step, Status: plan.Needless, Detail: step.Summary}
	if !step.Met {
		line.Command = step.Kubectl(a.Cluster.Context)
		if err := record(plan.Outcome{Step: step, Status: plan.Pending}); err != nil {
			return plan.Outcome{Step: step, Status: plan.Failed, Detail: "not sent, because the journal cannot be written: " + err.Error()}
		}
		if !step.Touch {
			a.applied.forget(step.Object)
		}
		outcome = a.send(context.WithoutCancel(ctx), step, prepared)
		a.applied.remember(outcome)
	}
	if err := record(outcome); err != nil {
		outcome.Warnings = append(outcome.Warnings, "the outcome is not in the journal: "+err.Error())
	}
	return outcome
}

// touch goes ahead even after cancelling, since what was applied may have no effect without it.
func (r *run) touch(ctx context.Context) {
	applied := slices.IndexFunc(r.outcomes, mayStand)
	if applied < 0 || len(r.touches) == 0 || r.touched {
		return
	}
	r.touched = true
	feed.Sleep(ctx, cacheLag)
	for i, touch := range r.touches {
		r.line.Index = len(r.Steps) + i
		if outcome := r.applier.sendJournalled(ctx, r.line, touch, false); !outcome.OK() {
			r.outcomes[applied].Warnings = append(r.outcomes[applied].Warnings, r.applier.untouched(outcome))
		}
	}
}

func (a *Applier) untouched(outcome plan.Outcome) string {
	return fmt.Sprintf("%s cannot be annotated (%s), so Kyverno may not notice this change until someone runs: %s",
		outcome.Step.Object, outcome.Detail, outcome.Step.Kubectl(a.Cluster.Context))
}
