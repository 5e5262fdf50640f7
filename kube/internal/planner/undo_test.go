package planner_test

import (
	"context"
	"testing"

	"github.com/kytop/kytop/kube"
	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

func TestUndoing(t *testing.T) {
	const debug = "pods payments/debug"
	pod := f.Expiring(debug, "2h")
	audit := func(ctx context.Context, s *kube.Session) (*plan.Plan, error) {
		return s.PlanSwitch(ctx, s.Snapshot().Policies[0], kube.Switch{To: policy.Audit})
	}
	run(t, map[string]scenario{
		"nothing": {ask: f.Undo, says: []string{"error: there is nothing to undo"}},
		"an extension": {
			given: f.Given{pod, f.Do(f.ExtendAll)},
			ask:   f.Undo,
			says:  []string{"Undo: Extend", "+   cleanup.kyverno.io/ttl: 2h"},
		},
		"it twice": {given: f.Given{pod, f.Do(f.ExtendAll), f.Do(f.Undo)}, ask: f.Undo, says: []string{"error: there is nothing"}},
		"what someone has changed since": {
			given: f.Given{pod, f.Do(f.ExtendAll), f.Merge(debug, `{metadata: {labels: {cleanup.kyverno.io/ttl: 9d}}}`)},
			ask:   f.Undo,
			says:  []string{"error: cannot undo"},
		},
		"what would delete the object": {
			given: f.Given{f.Expiring(debug, "5m"), f.Do(f.ExtendAll)}, ask: f.Undo, says: []string{"error: cannot undo"},
		},
		"a step whose reply was lost": {
			given: f.Given{pod, f.BreakPatches(true), f.Do(f.ExtendAll), f.Heal}, ask: f.Undo, says: []string{"Undo: Extend"},
		},
		"a step that never arrived": {
			given: f.Given{pod, f.BreakPatches(false), f.Do(f.ExtendAll), f.Heal}, ask: f.Undo, says: []string{"error: there is nothing"},
		},
		"a switch to Audit": {
			given: f.Given{f.Enforces, f.Failing("deployments payments/web", "autogen-check"), f.Do(audit)},
			ask:   f.Undo,
			says:  []string{"risk: team enforces again", "payments: Deployment web"},
		},
		"an exception": {
			given: f.Given{f.CEL("labels", "Deny"), f.Object(debug, ""), f.Do(except("pod/debug", "labels"))},
			ask:   f.Undo,
			says:  []string{"delete PolicyException", "applies again", "touch: ValidatingPolicy labels"},
		},
		"an unlock while Kyverno is still down": {
			given: f.Given{f.Down, f.Do(prune(true))}, ask: f.Undo, says: []string{"error: ", "would block writes again"},
		},
	})
}
