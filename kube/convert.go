package kube

import (
	"context"

	"github.com/kytop/kytop/kube/backup"
	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/planner"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// Old policies rewritten as the CEL kinds, one rule of them, and how the reports of the old and the new agree.
type (
	Conversion    = convert.Conversion
	ConvertedRule = convert.Item
	Comparison    = state.Comparison
	Difference    = state.Difference
)

// ConvertFeeds are what Convert and PlanShadow need, and CutoverFeeds what a comparison and PlanCutover do.
const (
	ConvertFeeds = planner.ConvertFeeds
	CutoverFeeds = planner.CutoverFeeds
)

// ConvertManifests converts the objects of the old kinds among some manifests. It needs no cluster.
func ConvertManifests(entries []backup.Entry) (Conversion, error) { return convert.Manifests(entries) }

// Convert converts some of the cluster's policies and cleanup policies, with their exceptions.
func (s *Session) Convert(ctx context.Context, policies []plan.Ref) (Conversion, error) {
	return s.planner.Convert(ctx, policies)
}

// PlanShadow installs the conversions of old policies beside them, unable to block a request.
func (s *Session) PlanShadow(ctx context.Context, olds []*policy.Policy) (*plan.Plan, Conversion, error) {
	return s.planner.Shadow(ctx, olds)
}

// PlanCutover gives an old policy's successors its mode, and removes it once they are in force.
// To apply a plan that names risks is to accept them, so that one has Cutover.Force.
//
// Deprecated: Use PlanCutoverOf, which also takes a cleanup policy.
func (s *Session) PlanCutover(ctx context.Context, old *policy.Policy) (*plan.Plan, error) {
	p, err := s.planner.CutOver(ctx, Cutover{Old: old.Ref})
	if err != nil || len(p.Risks) == 0 {
		return p, err
	}
	return s.planner.CutOver(ctx, Cutover{Old: old.Ref, Force: true})
}

// Cutover asks for an old policy or cleanup policy to be replaced by its successors.
type Cutover = planner.Cutover

// PlanCutoverOf is PlanCutover for any of the old kinds, on the terms that are asked for.
func (s *Session) PlanCutoverOf(ctx context.Context, ask Cutover) (*plan.Plan, error) {
	return s.planner.CutOver(ctx, ask)
}

// Compare sets an old policy beside its successors: by their reports or, for a cleanup policy, by their previews. It needs CutoverFeeds.
func (s *Session) Compare(ctx context.Context, old plan.Ref) (Comparison, error) {
	return s.planner.Compare(ctx, old)
}
