package planner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/internal/stored"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

// Undo reverses one plan in the journal: the one with the id, or else the last change to this cluster.
func (pl *Planner) Undo(ctx context.Context, id string) (*plan.Plan, error) {
	return pl.undo(ctx, id, false)
}

// TakeBack is Undo for a change that has just been found to do harm.
func (pl *Planner) TakeBack(ctx context.Context, id string) (*plan.Plan, error) {
	return pl.undo(ctx, id, true)
}

func (pl *Planner) undo(ctx context.Context, id string, takesBack bool) (*plan.Plan, error) {
	read := state.JournalOf(pl.Journal.Read())
	if read.Err != nil {
		return nil, fmt.Errorf("cannot read the journal: %w", read.Err)
	}
	if id == "" && read.Newer > 0 {
		return nil, errors.New("a newer kytop has written to the journal, so the last change is not known: use that kytop, or give an id")
	}
	standing := lists.Filter(read.Records, func(r state.Record) bool { return r.Cluster == pl.Cluster.ID && state.InEffect(r) })
	for _, candidate := range planIDs(standing) {
		if id != "" && !strings.EqualFold(candidate, id) {
			continue
		}
		applied, err := pl.appliedSteps(ctx, standing, candidate)
		switch {
		case err != nil:
			return nil, err
		case len(applied) > 0:
			return pl.reverse(ctx, reversal{applied: applied, standing: standing, takesBack: takesBack})
		}
	}
	if id == "" {
		return nil, errors.New("there is nothing to undo on this cluster")
	}
	return nil, fmt.Errorf("%s is not a change that still stands on this cluster: see kytop history", id)
}

// planIDs lists each plan once, newest first.
func planIDs(records []state.Record) []string {
	var ids []string
	seen := map[string]bool{}
	for _, record := range records {
		if !seen[record.ID] {
			seen[record.ID], ids = true, append(ids, record.ID)
		}
	}
	return ids
}

// appliedSteps lists a plan's steps that stand. Where the journal cannot tell, after a crash or a lost reply, the object does.
func (pl *Planner) appliedSteps(ctx context.Context, standing []state.Record, id string) ([]state.Record, error) {
	var applied []state.Record
	for _, record := range standing {
		if record.ID != id {
			continue
		}
		if state.InDoubt(record) {
			current, err := pl.Env.Client.Get(ctx, record.Step.Object, acceptForUndo(record.Step))
			if api.Gone(err) {
				current, err = nil, nil
			}
			if err != nil {
				return nil, fmt.Errorf("cannot tell whether %q was applied: %w", record.Title, err)
			}
			var stands bool
			record.Step, stands = asFound(record.Step, current)
			if !stands {
				continue
			}
		}
		applied = append(applied, record)
	}
	return applied, nil
}

// asFound reports whether an object, nil if it is gone, shows a step's effect. It returns the step with what the server stored.
func asFound(step plan.Step, current json.RawMessage) (found plan.Step, stands bool) {
	switch step.Verb {
	case plan.Create:
		return step, current != nil
	case plan.Delete:
		// What an undo has restored is another life of the object.
		replaced := !plan.Same(plan.Lookup(current, "/metadata/uid"), plan.Value(step.Object.UID)) && !step.Reversible()
		return step, current == nil || replaced || plan.Lookup(current, "/metadata/deletionTimestamp") != nil
	case plan.Patch:
	}
	outcome := plan.Outcome{Step: step, Status: plan.Done}
	stored.ReadBack(&outcome, current)
	changed := slices.ContainsFunc(outcome.Step.Changes, func(c plan.Change) bool { return !plan.Same(c.Before, c.After) })
	return outcome.Step, current != nil && outcome.Status == plan.Done && changed
}

// reversal is the undoing of one plan.
type reversal struct {
	// applied are its steps that stand, and standing those of all plans. Both come newest first.
	applied, standing []state.Record
	takesBack         bool
}

func (pl *Planner) reverse(ctx context.Context, r reversal) (*plan.Plan, error) {
	last := r.applied[0]
	p := &plan.Plan{Title: "Undo: " + last.Title, Undoes: last.ID}
	p.Say("%s made this change %s ago.", last.User, words.Span(pl.now().Sub(last.Time)))
	// What linked steps leave behind is judged on the policies as they are now.
	var now *state.Snapshot
	if slices.ContainsFunc(r.applied, func(record state.Record) bool { return record.Step.Linked }) {
		var err error
		if now, err = pl.Fresh(ctx, state.Policies|state.Exceptions); err != nil {
			return nil, err
		}
	}

	var doomed []plan.Ref
	for _, group := range groupsOf(r.applied) {
		inverse, err := pl.invertAll(ctx, group, r.takesBack)
		if err == nil && group[0].Linked {
			err = inverse.keepInForce(now, r.takesBack)
		}
		if err = cmp.Or(err, r.succeededSince(group[0])); err != nil {
			p.Fail(group[0].Object, err.Error())
			continue
		}
		inverse.addTo(p)
		doomed = append(doomed, inverse.doomed...)
	}
	if err := cmp.Or(pl.spareWebhooks(ctx, p), pl.keepGenerated(ctx, p)); err != nil {
		return nil, err
	}
	if len(p.Steps) == 0 {
		return nil, r.refusal(p.Skipped[0].Reason)
	}
	// Only unlocking a cluster, and ending harm, may go ahead while the data is stale.
	p.Fresh = r.takesBack || lists.All(p.Steps, func(step plan.Step) bool { return step.Verb == plan.Create })
	pl.guardLosses(ctx, p, doomed)
	pl.addReloads(ctx, p)
	return p, nil
}

// groupsOf parts a plan's steps into those that are undone together. Of two on one object, the later holds what both need.
func groupsOf(applied []state.Record) (groups [][]plan.Step) {
	var seen []plan.Ref
	for _, record := range applied {
		step := record.Step
		if slices.Contains(seen, step.Object) {
			continue
		}
		seen = append(seen, step.Object)
		i := slices.IndexFunc(groups, func(group []plan.Step) bool { return step.Linked && group[0].Linked && group[0].Group == step.Group })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], step)
	}
	return groups
}

// succeededSince refuses to delete a policy that has since taken its original's place.
func (r reversal) succeededSince(done plan.Step) error {
	created, err := policy.Decode(done.Object, done.Manifest)
	if done.Verb != plan.Create || done.Linked || !api.IsPolicy(done.Object) || err != nil {
		return nil
	}
	cutover := lists.Find(r.standing, func(record state.Record) bool {
		return record.Step.Verb == plan.Delete && record.Step.Object.String() == state.OriginalOf(created).String() && record.Time.After(r.applied[0].Time)
	})
	if cutover.ID == "" {
		return nil
	}
	return fmt.Errorf("it has replaced %s since, and is the only policy in force: first run kytop undo %s", cutover.Step.Object, cutover.ID)
}

func (r reversal) refusal(reason string) error {
	last := r.applied[0]
	refusal := fmt.Sprintf("cannot undo %q: %s", last.Title, reason)
	first := slices.IndexFunc(r.standing, func(record state.Record) bool { return record.ID == last.ID })
	if before := lists.Find(r.standing[first:], func(record state.Record) bool { return record.ID != last.ID }); before.ID != "" && !r.takesBack {
		refusal += fmt.Sprintf("\nThe change before it was %q. To undo that: kytop undo %s, or u on it in :history", before.Title, before.ID)
	}
	return errors.New(refusal)
}
