package state

import (
	"time"

	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// SnapshotPlans is the planner's part in two released methods of Snapshot. The planner imports this package, so package kube joins the two.
var SnapshotPlans struct {
	Switch  func(*Snapshot, *policy.Policy, Switch, time.Time) (*plan.Plan, error)
	Migrate func(*Snapshot, *policy.Policy, time.Time) (*plan.Plan, error)
}

// PlanSwitch changes a policy's mode and says what will follow.
//
// Deprecated: Use Session.PlanSwitch, which first reads the objects that make the impact surer.
func (s *Snapshot) PlanSwitch(p *policy.Policy, change Switch, now time.Time) (*plan.Plan, error) {
	return SnapshotPlans.Switch(s, p, change, now)
}

// PlanMigrate moves a policy's deprecated action and overrides into its rules.
//
// Deprecated: Use Session.PlanMigrate.
func (s *Snapshot) PlanMigrate(p *policy.Policy, now time.Time) (*plan.Plan, error) {
	return SnapshotPlans.Migrate(s, p, now)
}
