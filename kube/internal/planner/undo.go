package planner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/internal/stored"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

// Undo reverses one plan in the journal: the one with the id, or else the last change to this cluster.
func (pl *Planner) Undo(ctx context.Context, id string) (*plan.Plan, error) {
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
			return pl.reverse(ctx, applied, standing)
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

func (pl *Planner) reverse(ctx context.Context, applied, standing []state.Record) (*plan.Plan, error) {
	last := applied[0]
	p := &plan.Plan{Title: "Undo: " + last.Title, Undoes: last.ID, Fresh: true}
	p.Say("%s made this change %s ago.", last.User, words.Span(pl.now().Sub(last.Time)))
	var doomed []plan.Ref
	for _, record := range applied {
		step, hastened, err := pl.invert(ctx, p, record.Step)
		if err != nil {
			p.Fail(record.Step.Object, err.Error())
			// While the policy still enforces, the exceptions that came with it are needed.
			// A successor must go on enforcing if the policy that it replaced does not come back.
			if record.Step.Linked && record.Step.Verb == plan.Patch || record.Step.Awaits != nil {
				break
			}
			continue
		}
		step.Linked = record.Step.Linked
		if restored := lists.Find(p.Steps, restoresPolicy); step.Verb == plan.Patch && restored.Verb != "" && !slices.ContainsFunc(p.Steps, awaits) {
			step.Awaits = []plan.Awaited{{Policy: restored.Object}}
			p.Say("kytop waits until Kyverno applies %s again, and only then makes its successors shadows.", restored.Object)
		}
		if hastened {
			doomed = append(doomed, step.Object)
		}
		// Only unlocking a cluster may go ahead while its data is stale.
		p.Steps, p.Fresh = append(p.Steps, step), p.Fresh && step.Verb == plan.Create
	}
	if err := pl.spareWebhooks(ctx, p); err != nil {
		return nil, err
	}
	if len(p.Steps) > 0 {
		pl.guardLosses(ctx, p, doomed)
		pl.addReloads(ctx, p)
		return p, nil
	}
	refusal := fmt.Sprintf("cannot undo %q: %s", last.Title, p.Skipped[0].Reason)
	first := slices.IndexFunc(standing, func(r state.Record) bool { return r.ID == last.ID })
	if i := slices.IndexFunc(standing[first:], func(r state.Record) bool { return r.ID != last.ID }); i >= 0 {
		before := standing[first+i]
		refusal += fmt.Sprintf("\nThe change before it was %q. To undo that: kytop undo %s, or u on it in :history",
			before.Title, before.ID)
	}
	return nil, errors.New(refusal)
}

func restoresPolicy(step plan.Step) bool {
	return step.Verb == plan.Create && api.IsPolicy(step.Object)
}

func awaits(step plan.Step) bool { return step.Awaits != nil }

// invert also reports whether the inverse brings a deletion nearer.
func (pl *Planner) invert(ctx context.Context, p *plan.Plan, done plan.Step) (step plan.Step, hastened bool, err error) {
	if !done.Reversible() {
		return step, false, errors.New("deleting an expired object cannot be undone")
	}
	current, err := pl.Env.Client.Get(ctx, done.Object, acceptForUndo(done))
	gone := api.Gone(err)
	switch {
	case done.Verb == plan.Delete && gone:
		step = plan.Step{Verb: plan.Create, Object: done.Object, Manifest: done.Manifest, Summary: "restored"}
		if api.IsException(done.Object) {
			return step, false, outlived(done.Object, done.Manifest, pl.now())
		}
		return step, false, pl.unsafeToRestore(ctx, done)
	case gone:
		return step, false, errors.New("it no longer exists")
	case err != nil:
		return step, false, err
	case done.Verb == plan.Delete:
		return step, false, errors.New("it exists again")
	}
	if isShadowAgain(done, current) {
		_ = json.Unmarshal(plan.Lookup(current, "/metadata/generation"), &done.Generation)
	}
	if step, err = done.Inverse(current); err != nil {
		return step, false, err
	}
	if step.Verb == plan.Delete {
		warnOfEndedException(p, step.Object, current)
		return step, false, nil
	}
	object, err := ttl.Decode(done.Object, current)
	if err != nil {
		return step, false, err
	}
	step.Manager, step.Summary = object.Manager, "back as it was"
	state.WarnIfManaged(p, object.Meta)
	if i := slices.IndexFunc(step.Changes, func(c plan.Change) bool { return c.Path == ttl.LabelPath }); i >= 0 {
		var old *string
		_ = json.Unmarshal(step.Changes[i].After, &old)
		if err := ttl.Restore(&step, object, old, pl.now()); err != nil {
			return step, false, err
		}
	}
	pl.explainPolicyEdit(ctx, p, &step, current)
	pl.explainCleanerEdit(ctx, p, step, current)
	return step, hastens(object, step.ValidUntil), nil
}

// isShadowAgain reports whether a converted policy is as it was created, as it is once its cutover has been undone.
func isShadowAgain(done plan.Step, current json.RawMessage) bool {
	created := convert.Object{Ref: done.Object, Manifest: done.Manifest}
	return done.Verb == plan.Create && strings.HasSuffix(done.Object.Kind, "ValidatingPolicy") &&
		convert.SameChecks(created, current) && plan.Holds(plan.Lookup(current, "/spec"), plan.Lookup(done.Manifest, "/spec"))
}

func warnOfEndedException(p *plan.Plan, object plan.Ref, current json.RawMessage) {
	if e, err := exception.Decode(object, current); err == nil && api.IsException(object) {
		p.Warn("Without %s, policy %s applies again to %s. In Enforce, what violates it is refused.", e.Name, words.List(e.Policies(), 3), e.Covers)
	}
}

func acceptForUndo(done plan.Step) string {
	if done.Verb == plan.Create {
		return ""
	}
	return stored.Accept(done)
}
