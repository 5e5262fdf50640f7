package kube

import (
	"context"

	"github.com/kytop/kytop/kube/backup"
	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/planner"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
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

// FindOriginal takes a policy or a cleanup policy of the old kinds, or one that its successors have replaced.
// Scope is the namespace that the user gave, if any.
func FindOriginal(s *Snapshot, typed, scope string) (plan.Ref, error) {
	return state.FindOriginal(s, typed, scope, s.Cluster.Home)
}

// Originals lists the policies and cleanup policies of the old kinds in a namespace, or in all.
func Originals(s *Snapshot, namespace string) []plan.Ref { return state.Originals(s, namespace) }

// Unfinished lists the old policies that are gone and have left exceptions behind, as an interrupted cutover does.
func Unfinished(s *Snapshot, namespace string) []plan.Ref { return state.Unfinished(s, namespace) }

// Shadows are the policies whose results repeat those of an original that still stands.
func Shadows(s *Snapshot) map[report.PolicyKey]bool { return state.Shadows(s) }

// ReportsRoles is the YAML that gives the reports controller the rights that it lacks, with the resources that it names.
func ReportsRoles(s *Snapshot) (roles string, resources []string, unknown string) {
	return state.ReportsRoles(s)
}
