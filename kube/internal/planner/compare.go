package planner

import (
	"context"
	"fmt"
	"slices"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// Compare sets an old policy beside its successors: by their reports and what they store or, for a cleanup policy, by their previews.
func (pl *Planner) Compare(ctx context.Context, original plan.Ref) (state.Comparison, error) {
	if api.IsCleaner(original) {
		pair, err := pl.pairCleaner(ctx, original)
		if err != nil {
			return state.Comparison{}, err
		}
		return pl.compareCleaners(ctx, pair)
	}
	old := lists.Find(pl.Snapshot().Policies, func(p *policy.Policy) bool { return p.UID == original.UID })
	switch {
	case old == nil:
		return state.Comparison{}, fmt.Errorf("%s is gone already, so there is nothing to compare its successors with", original)
	case len(state.Successors(pl.Snapshot(), old)) == 0:
		return state.Comparison{}, fmt.Errorf("%s has no shadow to compare with: %s", old, pl.withoutSuccessor(ctx, old))
	}
	snapshot := pl.withInventory(ctx, old)
	comparison := state.CompareWith(snapshot, old, pl.now(), new(pl.compareMutations(ctx, snapshot, old).Mutations))
	if s, err := pl.reconcile(ctx, old); err == nil && s.outdated() {
		comparison.Caveats = append(comparison.Caveats,
			fmt.Sprintf("the shadow is not what the policy converts to now: run kytop policy convert %s --shadow again", argumentOf(original)))
	}
	return comparison, ctx.Err()
}

func (s *succession) outdated() bool {
	return len(s.stale) > 0 || slices.ContainsFunc(s.wanted, func(w wanted) bool { return w.current == nil || !convert.UpToDate(w.Object, w.current) })
}
