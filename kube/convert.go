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
func (s *Session) PlanCutover(ctx context.Context, old *policy.Policy) (*plan.Plan, error) {
	return s.planner.Cutover(ctx, old)
}
