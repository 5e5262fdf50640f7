package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

// PlanUndo reverses one plan in the journal: the one with the id, or else the last change to this cluster.
func (s *Session) PlanUndo(ctx context.Context, id string) (*plan.Plan, error) {
	read, err := readHistory(s.journal)
	if err != nil {
		return nil, fmt.Errorf("cannot read the journal: %w", err)
	}
	standing := deleteWhere(read.records, func(r Record) bool { return r.Cluster != s.cluster.ID || !r.inEffect() })
	first := slices.IndexFunc(standing, func(r Record) bool { return id == "" || strings.EqualFold(r.ID, id) })
	switch {
	case id == "" && read.contents.Newer > 0:
		return nil, errors.New("a newer kytop has written to the journal, so the last change is not known: use that kytop, or give an id")
	case first < 0 && id == "":
		return nil, errors.New("there is nothing to undo on this cluster")
	case first < 0:
		return nil, fmt.Errorf("%s is not a change that still stands on this cluster: see kytop history", id)
	}
	last := standing[first]
	p := &plan.Plan{Title: "Undo: " + last.Title, Undoes: last.ID, Fresh: true}
	p.Say("%s made this change %s ago.", last.User, words.Span(s.Now().Sub(last.Time)))
	for _, record := range standing {
		if record.ID != last.ID {
			continue
		}
		step, err := s.invert(ctx, p, record.Step)
		if err != nil {
			p.Fail(record.Step.Object, err.Error())
			continue
		}
		// Only unlocking a cluster may go ahead while its data is stale.
		p.Steps, p.Fresh = append(p.Steps, step), p.Fresh && step.Verb == plan.Create
	}
	if len(p.Steps) > 0 {
		return p, nil
	}
	refusal := fmt.Sprintf("cannot undo %q: %s", last.Title, p.Skipped[0].Reason)
	if i := slices.IndexFunc(standing[first:], func(r Record) bool { return r.ID != last.ID }); i >= 0 {
		refusal += fmt.Sprintf("\nThe change before it was %q. To undo that: kytop undo %s, or u on it in :history", standing[first+i].Title, standing[first+i].ID)
	}
	return nil, errors.New(refusal)
}

func (s *Session) invert(ctx context.Context, p *plan.Plan, done plan.Step) (plan.Step, error) {
	if !done.Reversible() {
		return plan.Step{}, errors.New("deleting an expired object cannot be undone")
	}
	current, err := s.get(ctx, done.Object, acceptForUndo(done))
	gone := api.Code(err) == http.StatusNotFound
	switch {
	case done.Verb == plan.Delete && gone:
		return plan.Step{Verb: plan.Create, Object: done.Object, Manifest: done.Manifest, Summary: "restored"}, s.unsafeToRestore(ctx, done)
	case gone:
		return plan.Step{}, errors.New("it no longer exists")
	case err != nil:
		return plan.Step{}, err
	case done.Verb == plan.Delete:
		return plan.Step{}, errors.New("it exists again")
	}
	step, err := done.Inverse(current)
	if err != nil || step.Verb != plan.Patch {
		return step, err
	}
	object, err := ttl.Decode(done.Object, current)
	if err != nil {
		return step, err
	}
	step.Manager, step.Summary = object.Manager, "back as it was"
	warnManaged(p, object.Meta)
	if i := slices.IndexFunc(step.Changes, func(c plan.Change) bool { return c.Path == ttl.LabelPath }); i >= 0 {
		var old *string
		_ = json.Unmarshal(step.Changes[i].After, &old)
		return step, ttl.Restore(&step, object, old, s.Now())
	}
	s.explainUndoneMode(p, &step, current)
	return step, nil
}

func acceptForUndo(done plan.Step) string {
	if done.Verb == plan.Create {
		return ""
	}
	return acceptFor(done)
}

// explainUndoneMode previews an undo that enforces again, as a switch would be.
func (s *Session) explainUndoneMode(p *plan.Plan, step *plan.Step, current json.RawMessage) {
	if !slices.Contains(slices.Concat(legacyPolicies, celPolicies), step.Object.Resource) {
		return
	}
	before, err := policy.Decode(step.Object, current)
	if err != nil {
		return
	}
	after, err := before.After(*step)
	if err != nil {
		return
	}
	if step.Summary = before.Summary() + " → " + after.Summary(); !after.Blocks() || before.Mode() == policy.Enforce && len(before.Departures()) == 0 {
		return
	}
	if impact := s.Snapshot().impact(after, Switch{}, s.Now()); impact.Unknown != "" || len(impact.Refused) > 0 {
		p.Warn("%s", impact.Headline())
	}
}
