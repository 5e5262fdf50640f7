package planner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/forecast"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/preview"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

// cleanerPair is a cleanup policy with the DeletingPolicy that is to replace it. It has no shadow, since that would delete.
type cleanerPair struct {
	old  *ttl.Cleaner
	item convert.Item
	// successors are as they will be. Install is the step that makes the converted one so, and has no verb if none is needed.
	successors []*ttl.Cleaner
	install    plan.Step
}

// pairCleaner takes a DeletingPolicy that was written by hand as it is, and otherwise the conversion.
func (pl *Planner) pairCleaner(ctx context.Context, original plan.Ref) (pair cleanerPair, err error) {
	snapshot := pl.Snapshot()
	if pair.old = lists.Find(snapshot.Cleaners, func(c *ttl.Cleaner) bool { return c.UID == original.UID }); pair.old == nil {
		return pair, fmt.Errorf("%s no longer exists", original)
	}
	conversion, err := pl.Convert(ctx, []plan.Ref{original})
	if err != nil {
		return pair, err
	}
	pair.item, pair.successors = conversion.Items[0], state.CleanerSuccessors(snapshot, original)
	wanted := lists.First(pair.item.Objects)
	if slices.ContainsFunc(pair.successors, func(c *ttl.Cleaner) bool { return c.Name != wanted.Name }) {
		return pair, nil
	}
	if pair.item.Status == convert.Manual {
		return pair, fmt.Errorf("%s needs a successor written by hand: %s", original, strings.TrimSuffix(pair.item.Reason, "."))
	}

	current, err := pl.installed(ctx, wanted, nil)
	if err != nil {
		return pair, err
	}
	if step, err := installation(wanted, current); err != nil {
		return pair, err
	} else if step.Verb == plan.Create || len(step.Changes) > 0 {
		pair.install = step
	}
	successor, err := ttl.DecodeCleaner(wanted.Ref, wanted.Manifest)
	pair.successors = []*ttl.Cleaner{successor}
	return pair, err
}

// compareCleaners previews them all for the old one's next run, and as if none were paused.
func (pl *Planner) compareCleaners(ctx context.Context, pair cleanerPair) (state.Comparison, error) {
	question := forecast.Question{At: pair.old.NextRun(pl.now()), Kept: true}
	for _, cleaner := range append([]*ttl.Cleaner{pair.old}, pair.successors...) {
		running := *cleaner
		running.Paused = false
		question.Cleaners = append(question.Cleaners, &running)
	}
	answer, err := pl.reader().Runs(ctx, question)
	if err != nil {
		return state.Comparison{}, err
	}
	comparison := state.CompareRuns(answer.Runs[0], answer.Runs[1:])
	if problems := slices.Concat(answer.Problems(), pl.Snapshot().Problems(state.Config, "")); len(problems) > 0 {
		comparison.Unknown = problems[0].String()
	}
	return comparison, nil
}

func (pl *Planner) cutOverCleaner(ctx context.Context, p *plan.Plan, ask Cutover) error {
	pair, err := pl.pairCleaner(ctx, ask.Old)
	if err != nil {
		return err
	}
	comparison, err := pl.compareCleaners(ctx, pair)
	if err = cmp.Or(err, deletesMore(comparison)); err != nil {
		return err
	}
	explainComparison(p, "previews", comparison)
	pair.nameRisks(p)
	if err := ask.unready(p); err != nil {
		return err
	}

	removal, err := pl.savedRemoval(ctx, pair.old.Meta, "removed")
	if err != nil {
		return err
	}
	steps := lists.Filter([]plan.Step{pair.install, removal}, func(step plan.Step) bool { return step.Verb != "" })
	p.Steps = link(steps, ask.Old.String())
	warnOfRemoval(p, pl.Snapshot(), pair.old.Meta)
	p.Guard = func(ctx context.Context, outcomes []plan.Outcome) plan.Ruling {
		if len(outcomes) > 0 {
			return plan.Ruling{}
		}
		comparison, err := pl.compareCleaners(ctx, pair)
		if err = cmp.Or(err, deletesMore(comparison)); err != nil {
			return plan.Ruling{Notes: []plan.Note{{Text: "Nothing was changed, because " + err.Error() + ".", Warning: true}}, TakeBack: true}
		}
		return plan.Ruling{}
	}
	return nil
}

// deletesMore is an error that no flag overrides, since a delete cannot be taken back.
func deletesMore(comparison state.Comparison) error {
	var lost []string
	for _, difference := range comparison.Differences {
		if difference.New == string(preview.Deleted) {
			lost = append(lost, difference.Object.String())
		}
	}
	if len(lost) == 0 {
		return nil
	}
	return fmt.Errorf("its successor would delete what the old policy keeps: %s", words.List(lost, 10))
}

func (pair cleanerPair) nameRisks(p *plan.Plan) {
	if pair.item.Status == convert.Differs {
		p.Risk("The conversion is marked differs. " + pair.item.Reason)
	}
	if pair.install.Verb == plan.Patch && changesChecks(pair.install) {
		p.Risk(pair.install.Object.String() + " is not what the old policy converts to now. The cutover replaces its spec, with any edits of yours.")
	}
	for _, successor := range pair.successors {
		switch {
		case successor.Schedule != pair.old.Schedule:
			p.Risk(fmt.Sprintf("%s has the schedule %q, and the old policy %q.", successor.Ref, successor.Schedule, pair.old.Schedule))
		case successor.Paused:
			p.Say("%s is paused, so it deletes nothing until it is resumed.", successor.Ref)
		default:
			p.Say("%s deletes on the same schedule, %s.", successor.Ref, successor.Schedule)
		}
	}
}
