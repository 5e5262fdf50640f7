package apply

import (
	"context"
	"fmt"
	"slices"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

// halfway says what to run after a plan of which only some steps stand. It is empty if there is nothing to add to their outcomes.
func halfway(p *plan.Plan, id string, outcomes []plan.Outcome) string {
	stood := lists.Filter(outcomes, mayStand)
	var finish, takeBack string
	switch {
	case p.Undoes != "":
		return "Only a part of the change is undone. To go on, run kytop undo " + p.Undoes + "."
	case p.Again != "":
		finish = "To finish it, run " + p.Again + "."
	}
	if lists.All(stood, func(outcome plan.Outcome) bool { return outcome.Step.Reversible() }) {
		takeBack = "To take it back, run kytop undo " + id + "."
	}
	if len(outcomes) == 1 || finish+takeBack == "" {
		return ""
	}
	return words.Join(" ", "Only a part of the change is made.", finish, takeBack)
}

// takeBack undoes the steps that stand, down the same path as any undo.
func (r *run) takeBack(ctx context.Context) {
	if err := r.undo(ctx); err != nil {
		r.warn(fmt.Sprintf("kytop could not put everything back: %s. Once that is mended, run kytop undo %s.", err, r.line.Plan))
		for i, outcome := range r.outcomes {
			if mayStand(outcome) {
				r.outcomes[i].Status, r.outcomes[i].Detail = plan.Unknown, "it was made, and may still stand"
			}
		}
		return
	}
	r.warn("Everything is back as it was.")
	for i, outcome := range r.outcomes {
		if mayStand(outcome) {
			r.outcomes[i].Status, r.outcomes[i].Detail = plan.TakenBack, ""
		}
	}
}

func (r *run) undo(ctx context.Context) error {
	p, err := r.applier.TakeBack(ctx, r.line.Plan)
	if err != nil {
		return err
	}
	review, err := r.applier.Rehearse(ctx, p, nil)
	if err != nil {
		return err
	}
	outcomes, err := review.Apply(ctx, nil)
	if err != nil {
		return err
	}
	// The steps that were cancelled only follow from the one that failed.
	failed := lists.Without(outcomes, plan.Outcome.OK)
	if cause := lists.First(slices.Concat(lists.Without(failed, cancelled), failed)); len(failed) > 0 {
		return fmt.Errorf("%s: %s", cause.Step.Object, cause.Detail)
	}
	if skip := lists.Find(p.Skipped, func(skip plan.Skip) bool { return skip.Failed }); skip.Failed {
		return fmt.Errorf("%s: %s", skip.Object, skip.Reason)
	}
	return nil
}

func cancelled(outcome plan.Outcome) bool { return outcome.Status == plan.Cancelled }
