package planner

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// explainPolicyEdit guards an undo or a restore that makes a policy refuse more, as the switch to Enforce is guarded.
func (pl *Planner) explainPolicyEdit(ctx context.Context, p *plan.Plan, step *plan.Step, current json.RawMessage) {
	if !api.IsPolicy(step.Object) {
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
	if before.Summary() != after.Summary() {
		step.Summary = before.Summary() + " → " + after.Summary()
	}
	snapshot := pl.Snapshot()
	sameChecks := before.ChecksLike(after)
	if !after.Blocks() || sameChecks && !enforcesMore(snapshot, before, after) {
		return
	}
	impact := state.ImpactOf(pl.withInventory(ctx, after), after, state.Switch{}, pl.now())
	if !sameChecks {
		impact.Unknown = "its rules change too, and reports are about the present ones"
	}
	explainImpact(p, impact, after.Key()+" enforces again. "+impact.Headline())
}

// enforcesMore reports whether some rule starts to block in some namespace, or in one that is yet to be made.
func enforcesMore(s *state.Snapshot, before, after *policy.Policy) bool {
	places := []policy.Namespace{{}, {Name: cmp.Or(after.Namespace, "any other")}}
	for _, name := range s.NamespaceNames() {
		places = append(places, s.Place(name))
	}
	for i, rule := range after.Rules {
		for _, place := range places {
			was, will := before.RuleModeIn(before.Rules[i], place), after.RuleModeIn(rule, place)
			if was != will && will != policy.Audit {
				return true
			}
		}
	}
	return !before.Blocks()
}
