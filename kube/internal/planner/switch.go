package planner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// Switch changes a policy's mode and says what will follow.
func (pl *Planner) Switch(ctx context.Context, p *policy.Policy, change state.Switch) (*plan.Plan, error) {
	snapshot := pl.Snapshot()
	if change.To == policy.Enforce {
		snapshot = pl.WithObjects(ctx, p)
	}
	return SwitchOn(snapshot, p, change, pl.now())
}

// SwitchOn is Switch by a snapshot alone.
func SwitchOn(s *state.Snapshot, p *policy.Policy, change state.Switch, now time.Time) (*plan.Plan, error) {
	return switchWith(s, p, change, now, func(result *plan.Plan, impact state.Impact) { explainImpact(result, impact, impact.Headline()) })
}

// switchWith is SwitchOn, leaving it to the caller what to make of the impact of Enforce.
func switchWith(s *state.Snapshot, p *policy.Policy, change state.Switch, now time.Time, onImpact func(*plan.Plan, state.Impact)) (*plan.Plan, error) {
	if reason := s.Unswitchable(p, now); reason != "" {
		return nil, errors.New(reason)
	}
	result := &plan.Plan{Title: fmt.Sprintf("Switch %s to %s", p, change.To)}
	if change.Rule != "" {
		result.Title = fmt.Sprintf("Switch rule %s of %s to %s", change.Rule, p, change.To)
	}
	if change.In != "" {
		result.Title += " in " + change.In
	}
	step, after, err := state.TrySwitch(s, p, change)
	if err != nil {
		return nil, err
	}
	if len(step.Changes) == 0 {
		result.Say("That needs no change: %s is already %s.", p, p.Summary())
		return result, nil
	}
	step.Summary = p.Summary() + " → " + after.Summary()
	result.Steps = []plan.Step{step}
	if slices.ContainsFunc(step.Changes, func(c plan.Change) bool { return c.Field() == "mutateDigest" }) {
		result.Risk("Kyverno takes an image rule in Audit only with mutateDigest: false, so images will no longer be pinned to digests." +
			" Undo restores it; switching back to Enforce does not.")
	}
	if change.To == policy.Enforce {
		onImpact(result, state.ImpactOf(s, after, change, now))
	}
	explainSwitch(s, result, after, change)
	return result, nil
}

func explainSwitch(s *state.Snapshot, result *plan.Plan, after *policy.Policy, change state.Switch) {
	if inert := s.Inert(after); inert != "" && change.To == policy.Enforce {
		result.Warn("Enforce will be inert: %s.", inert)
	}
	for _, departure := range after.Departures() {
		switch {
		case departure.Where == change.In:
		case departure.Mode == change.To:
			result.Say("An override remains: %s.", departure)
		default:
			result.Warn("An override remains: %s.", departure)
		}
	}
	for _, dormant := range after.Dormant() {
		result.Say("An override remains, without effect now: %s.", dormant)
	}
	for _, drift := range s.Drift(after) {
		result.Warn("Mind that %s.", drift)
	}
	for _, caveat := range state.ReleaseCaveats(s) {
		result.Warn("%s.", caveat)
	}
	if exclusion, _ := s.Exclusion(change.In); exclusion.Status == admission.Skipped || exclusion.Status == admission.Filtered {
		result.Warn("%s is %s, so admission judges nothing in it whatever the mode.", change.In, exclusion.Status)
	}
	if mode := after.Mode(); change.In == "" && change.Rule == "" && mode != change.To {
		result.Warn("An override that matches every namespace keeps the policy at %s.", mode)
	}
	result.Say("In an outage it %s.", s.InOutage(after))
	warnIfManaged(result, after.Meta)
	if frozen := state.Frozen(s, after.Ref); frozen != "" {
		result.Warn("%s", strings.TrimSpace(frozen))
	}
}
