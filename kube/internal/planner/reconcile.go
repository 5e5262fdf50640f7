package planner

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// succession sets what an old policy converts to beside what is installed for it.
type succession struct {
	old        *policy.Policy
	conversion convert.Conversion
	// wanted has the exceptions first, since a policy must find them when Kyverno first loads it.
	wanted []wanted
	// convertedRules are those for which something is wanted.
	convertedRules []string
	// stale successors and twins were converted from a rule or an exception that is no longer there.
	stale []plan.Meta
	// handwritten successors are never changed.
	handwritten []*policy.Policy
}

// wanted is a converted object, with the one of its name that is installed.
type wanted struct {
	convert.Object
	rule string
	// current is nil if there is none.
	current json.RawMessage
}

// reconcile finds what is installed by its origin, since names change as a policy gains and loses rules.
func (pl *Planner) reconcile(ctx context.Context, old *policy.Policy) (*succession, error) {
	conversion, err := pl.Convert(ctx, []plan.Ref{old.Ref})
	if err != nil {
		return nil, err
	}
	snapshot := pl.Snapshot()
	s := &succession{old: old, conversion: conversion}
	var converted []*policy.Policy
	for _, successor := range state.Successors(snapshot, old) {
		if s.isHandwritten(successor) {
			s.handwritten = append(s.handwritten, successor)
		} else {
			converted = append(converted, successor)
		}
	}

	for _, item := range conversion.Items {
		ofRule := func(p *policy.Policy) bool { return notation.NamesRule(p.Origin.Rule, item.Rule) }
		if slices.ContainsFunc(s.handwritten, ofRule) && !slices.ContainsFunc(converted, ofRule) {
			continue
		}
		if len(item.Objects) > 0 {
			s.convertedRules = append(s.convertedRules, item.Rule)
		}
		for _, object := range item.Objects {
			// Rules may share a GeneratingPolicy.
			if slices.ContainsFunc(s.wanted, func(w wanted) bool { return w.Ref == object.Ref }) {
				continue
			}
			current, err := pl.installed(ctx, object, old)
			if err != nil {
				return nil, err
			}
			s.wanted = append(s.wanted, wanted{Object: object, rule: item.Rule, current: current})
		}
	}
	slices.SortStableFunc(s.wanted, func(a, b wanted) int { return restoreOrder(a.Ref) - restoreOrder(b.Ref) })
	s.findStale(snapshot, converted)
	return s, nil
}

func (s *succession) isHandwritten(successor *policy.Policy) bool {
	manual := func(item convert.Item) bool {
		return notation.NamesRule(successor.Origin.Rule, item.Rule) && item.Status == convert.Manual
	}
	return !convert.MayHaveWritten(successor) || slices.ContainsFunc(s.conversion.Items, manual)
}

// installed reads the object that has a converted one's name. One that belongs to somebody else is an error.
func (pl *Planner) installed(ctx context.Context, object convert.Object, old *policy.Policy) (json.RawMessage, error) {
	current, err := pl.Env.Client.Get(ctx, object.Ref, "")
	switch {
	case api.Gone(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("cannot read %s: %w", object.Ref, err)
	}
	if !sameOrigin(object, current) || api.IsException(object.Ref) && servesAnother(pl.Snapshot(), object.Ref, current, old) {
		return nil, fmt.Errorf("%s exists already, and was not converted from this policy: rename or remove it first", object.Ref)
	}
	return current, nil
}

const originPath = "/metadata/annotations/kytop~1converted-from"

func sameOrigin(object convert.Object, current json.RawMessage) bool {
	return plan.Same(plan.Lookup(object.Manifest, originPath), plan.Lookup(current, originPath))
}

// servesAnother finds the twin of an earlier exception of the same name, on which another policy's successor relies.
func servesAnother(snapshot *state.Snapshot, object plan.Ref, current json.RawMessage, old *policy.Policy) bool {
	twin, err := exception.Decode(object, current)
	return err != nil || slices.ContainsFunc(snapshot.Policies, func(p *policy.Policy) bool { return state.IsFor(twin, p) && !p.Succeeds(old) })
}

func (s *succession) findStale(snapshot *state.Snapshot, converted []*policy.Policy) {
	isWanted := func(object plan.Ref) bool {
		return slices.ContainsFunc(s.wanted, func(w wanted) bool { return w.String() == object.String() })
	}
	for _, successor := range converted {
		if !isWanted(successor.Ref) {
			s.stale = append(s.stale, successor.Meta)
		}
	}
	// An old exception that cannot be read has not been revoked.
	if !snapshot.Live(state.Exceptions) {
		return
	}
	for _, twin := range state.TwinsOf(snapshot, converted) {
		forOthers := slices.ContainsFunc(snapshot.Policies, func(p *policy.Policy) bool { return state.IsFor(twin, p) && !slices.Contains(converted, p) })
		if !isWanted(twin.Ref) && !forOthers {
			s.stale = append(s.stale, twin.Meta)
		}
	}
}

// steps removes what is stale, and then makes each wanted object what the shape function says. Those that need nothing are left out.
func (pl *Planner) steps(ctx context.Context, s *succession, shape func(convert.Object) convert.Object) ([]plan.Step, error) {
	var steps []plan.Step
	for _, object := range s.stale {
		step, err := pl.savedRemoval(ctx, object, "removed, as what it was converted from has changed or is gone")
		if err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	for _, w := range s.wanted {
		step, err := installation(shape(w.Object), w.current)
		if err != nil {
			return nil, err
		}
		if step.Verb == plan.Create || len(step.Changes) > 0 {
			steps = append(steps, step)
		}
	}
	return link(steps, s.old.String()), nil
}

// installation creates an object, or brings the installed one up to date. It has no changes if that is so already.
func installation(object convert.Object, current json.RawMessage) (plan.Step, error) {
	if current == nil {
		return plan.Step{Verb: plan.Create, Object: object.Ref, Manifest: object.Manifest, Summary: "created"}, nil
	}
	meta, err := api.DecodeMeta(object.Ref, current)
	if err != nil {
		return plan.Step{}, err
	}
	step := plan.Edit(*meta)
	step.Summary = "converted again"
	switch mode := convert.ModeOf(object); {
	case !convert.SameChecks(object, current):
		step.Set(current, specPath, plan.Lookup(object.Manifest, specPath))
		if convert.UpToDate(object, current) {
			step.Summary = "put in force"
		}
	case mode.FailurePolicy != "":
		if mode.ValidationActions != nil {
			step.Set(current, "/spec/validationActions", plan.Value(mode.ValidationActions))
		}
		step.Set(current, "/spec/failurePolicy", plan.Value(mode.FailurePolicy))
		if len(step.Changes) > 0 {
			step.Summary = fmt.Sprintf("%s, with failurePolicy %s", modeOf(object), mode.FailurePolicy)
		}
	}
	for _, field := range convert.CarriedOver(object, current) {
		step.Change(current, field.Path, field.Value)
	}
	return step, nil
}

func modeOf(converted convert.Object) policy.Mode {
	switch actions := convert.ModeOf(converted).ValidationActions; {
	case actions == nil:
		return policy.None
	case slices.Contains(actions, "Deny"):
		return policy.Enforce
	}
	return policy.Audit
}

func asConverted(object convert.Object) convert.Object { return object }
