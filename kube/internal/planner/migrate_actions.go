package planner

import (
	"errors"
	"fmt"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// Migrate moves a policy's deprecated action and overrides into its rules.
func Migrate(s *state.Snapshot, p *policy.Policy, now time.Time) (*plan.Plan, error) {
	if state.ReleaseOf(s, admission.Admission).Does(release.LacksRuleActions) {
		return nil, fmt.Errorf("Kyverno %s has no per-rule actions: upgrade to 1.13 or later first, or use restore --migrate afterwards",
			s.Version())
	}
	if reason := s.Unswitchable(p, now); reason != "" {
		return nil, errors.New(reason)
	}
	step, err := p.Migrate()
	if err != nil {
		return nil, fmt.Errorf("cannot migrate %s: %w", p, err)
	}
	result := &plan.Plan{Title: "Migrate " + p.String()}
	if len(step.Changes) == 0 {
		result.Say("%s does not rest on spec.validationFailureAction.", p)
		return result, nil
	}
	after, err := p.After(step)
	if err != nil {
		return nil, err
	}
	result.Say("No rule changes its mode in any namespace.")
	for _, drift := range s.Drift(after) {
		result.Warn("Mind that %s.", drift)
	}
	result.Steps = []plan.Step{step}
	warnIfManaged(result, p.Meta)
	return result, nil
}
