package kube

import (
	"context"

	"github.com/kytop/kytop/kube/backup"
	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/internal/planner"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/ttl"
)

// Except asks for a temporary exception.
type Except = planner.Except

// Restore says how to treat a backup.
type Restore = planner.Restore

// CheckReason says what is wrong with the reason for an exception.
func CheckReason(reason string) error { return planner.CheckReason(reason) }

// PlanDelete deletes those of the objects that have expired and are safe to delete.
func (s *Session) PlanDelete(ctx context.Context, objects []*ttl.Object, bulk bool) (*plan.Plan, error) {
	return s.planner.Delete(ctx, objects, bulk)
}

// PlanExcept writes the narrowest exception that lets a workload past a policy.
func (s *Session) PlanExcept(ctx context.Context, ask Except) (*plan.Plan, error) {
	return s.planner.Except(ctx, ask)
}

// PlanRestore creates the objects of a backup, exceptions before policies.
func (s *Session) PlanRestore(ctx context.Context, entries []backup.Entry, how Restore) (*plan.Plan, error) {
	return s.planner.Restore(ctx, entries, how)
}

// PlanExtend moves deadlines later. With contents, whatever in a Namespace would expire before it is given its new deadline.
func (s *Session) PlanExtend(ctx context.Context, objects []*ttl.Object, when ttl.When, contents bool) (*plan.Plan, error) {
	return s.planner.Extend(ctx, objects, when, contents)
}

// PlanSetTTL gives objects a deadline counted from now.
func (s *Session) PlanSetTTL(ctx context.Context, objects []*ttl.Object, when ttl.When) (*plan.Plan, error) {
	return s.planner.SetTTL(ctx, objects, when)
}

// PlanRemoveTTL takes the label off objects.
func (s *Session) PlanRemoveTTL(ctx context.Context, objects []*ttl.Object) (*plan.Plan, error) {
	return s.planner.RemoveTTL(ctx, objects)
}

// PlanUndo reverses one plan in the journal: the one with the id, or else the last change to this cluster.
func (s *Session) PlanUndo(ctx context.Context, id string) (*plan.Plan, error) {
	return s.planner.Undo(ctx, id)
}

// PlanPrune removes the orphaned webhook configurations or, to end an outage, the two resource configurations.
func (s *Session) PlanPrune(ctx context.Context, outage bool) (*plan.Plan, error) {
	return s.planner.Prune(ctx, outage)
}

// PlanExceptAll writes one exception for each workload and policy.
func (s *Session) PlanExceptAll(ctx context.Context, asks []Except) (*plan.Plan, error) {
	return s.planner.ExceptAll(ctx, asks)
}

// PlanEnforceExcepting excepts every workload that Enforce would refuse, on the same terms, and then switches the terms' policy.
func (s *Session) PlanEnforceExcepting(ctx context.Context, change Switch, terms Except) (*plan.Plan, error) {
	return s.planner.EnforceExcepting(ctx, change, terms)
}

// PlanRenew gives exceptions a later end, counted from now.
func (s *Session) PlanRenew(ctx context.Context, exceptions []*exception.Exception, when ttl.When) (*plan.Plan, error) {
	return s.planner.Renew(ctx, exceptions, when)
}

// PlanRevoke deletes exceptions, so that undo can restore them.
func (s *Session) PlanRevoke(ctx context.Context, exceptions []*exception.Exception) (*plan.Plan, error) {
	return s.planner.Revoke(ctx, exceptions)
}

// PlanSwitch changes a policy's mode and says what will follow. For Enforce it first reads the objects that the policy judges.
func (s *Session) PlanSwitch(ctx context.Context, p *policy.Policy, change Switch) (*plan.Plan, error) {
	return s.planner.Switch(ctx, p, change)
}

// PlanMigrate moves a policy's deprecated action and overrides into its rules.
func (s *Session) PlanMigrate(p *policy.Policy) (*plan.Plan, error) {
	return planner.Migrate(s.Snapshot(), p, s.Now())
}

func init() {
	state.SnapshotPlans.Switch, state.SnapshotPlans.Migrate = planner.SwitchOn, planner.Migrate
}
