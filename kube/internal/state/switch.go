package state

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// Switch asks for a policy's mode: everywhere, or for one rule, in one namespace, or both.
type Switch struct {
	To       policy.Mode
	Rule, In string
}

// Unswitchable says why a policy's mode cannot be changed now, or is empty.
func (s *Snapshot) Unswitchable(p *policy.Policy, now time.Time) string {
	if p.Mode() == policy.None {
		return fmt.Sprintf("%s has no mode: it %s", p.Key(), p.Summary())
	}
	return PolicyEditsBlocked(s, p.Ref, now)
}

// PlanSwitch changes a policy's mode and says what will follow.
func (s *Snapshot) PlanSwitch(p *policy.Policy, change Switch, now time.Time) (*plan.Plan, error) {
	return PlanSwitchWith(s, p, change, now, func(result *plan.Plan, impact Impact) { ExplainImpact(result, impact, impact.Headline()) })
}

// PlanSwitchWith is PlanSwitch, leaving it to the caller what to make of the impact of Enforce.
func PlanSwitchWith(s *Snapshot, p *policy.Policy, change Switch, now time.Time, onImpact func(*plan.Plan, Impact)) (*plan.Plan, error) {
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
	step, after, err := s.trySwitch(p, change)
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
		onImpact(result, ImpactOf(s, after, change, now))
	}
	s.explainSwitch(result, after, change)
	return result, nil
}

func (s *Snapshot) trySwitch(p *policy.Policy, change Switch) (plan.Step, *policy.Policy, error) {
	request := policy.Request{To: change.To, Rule: change.Rule}
	if change.In != "" {
		if _, found := s.Exclusion(change.In); !found {
			return plan.Step{}, nil, fmt.Errorf("namespace %q does not exist, or cannot be read", change.In)
		}
		request.In = new(s.Place(change.In))
	}
	return p.Switch(request)
}

func (s *Snapshot) explainSwitch(result *plan.Plan, after *policy.Policy, change Switch) {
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
	for _, caveat := range ReleaseCaveats(s) {
		result.Warn("%s.", caveat)
	}
	if exclusion, _ := s.Exclusion(change.In); exclusion.Status == admission.Skipped || exclusion.Status == admission.Filtered {
		result.Warn("%s is %s, so admission judges nothing in it whatever the mode.", change.In, exclusion.Status)
	}
	if mode := after.Mode(); change.In == "" && change.Rule == "" && mode != change.To {
		result.Warn("An override that matches every namespace keeps the policy at %s.", mode)
	}
	result.Say("In an outage it %s.", s.InOutage(after))
	WarnIfManaged(result, after.Meta)
	if frozen := Frozen(s, after.Ref); frozen != "" {
		result.Warn("%s", strings.TrimSpace(frozen))
	}
}

// PlanMigrate moves a policy's deprecated action and overrides into its rules.
func (s *Snapshot) PlanMigrate(p *policy.Policy, now time.Time) (*plan.Plan, error) {
	if ReleaseOf(s, admission.Admission).Does(release.LacksRuleActions) {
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
	WarnIfManaged(result, p.Meta)
	return result, nil
}

// Frozen explains that Kyverno 1.20 refuses edits of the old kinds. It is empty where that does not apply.
func Frozen(s *Snapshot, object plan.Ref) string {
	if object.Group() != api.LegacyGroup || !ReleaseOf(s, admission.Admission).Does(release.FreezesOldKinds) {
		return ""
	}
	return fmt.Sprintf(" Kyverno %s refuses to create or edit a %s by default: move it to a policies.kyverno.io kind."+
		" Do not delete it to recreate it, as the create is refused too.", s.Version(), object.Kind)
}
