package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

// Except asks for a temporary exception.
type Except struct {
	Object plan.Ref
	Policy *policy.Policy
	// Rules default to those that the workload is reported to fail, or was denied by.
	Rules  []string
	For    ttl.When
	Reason string
}

const longestReason = 4096

// CheckReason says what is wrong with the reason for an exception.
func CheckReason(reason string) error {
	reason = strings.TrimSpace(reason)
	switch {
	case reason == "":
		return errors.New("an exception needs a reason")
	case len(reason) > longestReason:
		return fmt.Errorf("the reason is over the limit of %d bytes", longestReason)
	}
	return nil
}

// Except writes the narrowest exception that lets a workload past a policy.
func (pl *Planner) Except(ctx context.Context, ask Except) (*plan.Plan, error) {
	return pl.ExceptAll(ctx, []Except{ask})
}

// mostExceptions bounds one plan, since each exception takes several reads and Kyverno evaluates all of them on each request.
const mostExceptions = 200

// ExceptAll writes one exception for each workload and policy. If one of them cannot be written, there is no plan.
func (pl *Planner) ExceptAll(ctx context.Context, asks []Except) (*plan.Plan, error) {
	result := &plan.Plan{}
	if err := pl.addExceptions(ctx, result, asks); err != nil {
		return nil, err
	}
	if len(result.Steps) > 1 {
		result.Title = "Make " + words.Count(len(result.Steps), "exception")
	}
	pl.addReloads(ctx, result)
	return result, nil
}

func (pl *Planner) addExceptions(ctx context.Context, result *plan.Plan, asks []Except) error {
	if len(asks) > mostExceptions {
		return fmt.Errorf("that takes %d exceptions, and the limit is %d at once", len(asks), mostExceptions)
	}
	now := pl.now()
	parts, faults := make([]*plan.Plan, len(asks)), make([]error, len(asks))
	pl.Env.InParallel(ctx, len(asks), func(i int) { parts[i], faults[i] = pl.exceptOne(ctx, asks[i], now) })
	if err := cmp.Or(ctx.Err(), cmp.Or(faults...)); err != nil {
		return err
	}
	for _, part := range parts {
		if slices.ContainsFunc(result.Steps, func(step plan.Step) bool { return step.Object == part.Steps[0].Object }) {
			continue
		}
		result.Title, result.Steps = part.Title, append(result.Steps, part.Steps...)
		result.Notes = append(result.Notes, lists.Without(part.Notes, func(note plan.Note) bool { return slices.Contains(result.Notes, note) })...)
	}
	return nil
}

func (pl *Planner) exceptOne(ctx context.Context, ask Except, now time.Time) (*plan.Plan, error) {
	snapshot, p := pl.Snapshot(), ask.Policy
	// The label holds whole seconds, and the dialog must name the same one.
	until := ttl.Read(ttl.Format(ask.For.From(now)), now)
	request := exception.Request{Policy: p, Reason: strings.TrimSpace(ask.Reason), Until: until.Deadline}
	if err := CheckReason(ask.Reason); err != nil {
		return nil, err
	}
	if !until.Valid {
		return nil, errors.New("the expiry would overflow the year 9999")
	}
	if !request.Until.After(now) {
		return nil, fmt.Errorf("%s is in the past", words.Stamp(request.Until))
	}
	var err error
	if request.Workload, request.Document, err = pl.readWorkload(ctx, ask.Object); err != nil {
		return nil, err
	}
	workload := request.Workload
	if p.Namespace != "" && p.Namespace != workload.Namespace {
		return nil, fmt.Errorf("%s does not apply to %s", p, workload)
	}
	if request.Home, err = snapshot.ExceptionHome(p, workload); err != nil {
		return nil, err
	}
	result := &plan.Plan{Title: fmt.Sprintf("Except %s from %s", workload, p.Key())}
	if request.Rules, err = rulesToExcept(snapshot, result, ask, workload); err != nil {
		return nil, err
	}
	request.NoConditions = state.ReleaseOf(snapshot, admission.Admission).Does(release.ExceptionsLackConditions)
	request.Crowded = pl.crowded(ctx, workload, exception.Selector(workload, request.Document))
	step, err := request.Step()
	if err != nil {
		return nil, fmt.Errorf("cannot except %s: %w", workload, err)
	}
	result.Steps = []plan.Step{step}
	if request.Document == nil {
		result.Say("%s was refused and never created, so the exception goes by its name alone.", workload)
	}
	if workload.Kind != ask.Object.Kind {
		result.Say("%s belongs to %s, and its replacement would have another name, so the exception is for the owner.",
			ask.Object, workload)
	}
	if fate := pl.cleanupFate(ctx, snapshot, request.Home); fate.WillDelete == state.Yes {
		result.Say("The exception expires at %s, when Kyverno deletes it.", words.Stamp(request.Until))
	} else {
		result.Warn("The exception is due to expire at %s, but the cleanup controller may not delete it, and it applies until someone does: %s.",
			words.Stamp(request.Until), fate.Reason)
	}
	if reports := snapshot.Install.Controller(admission.Reports); reports != nil && p.Legacy() {
		if reason := exception.Ignored(true, request.Home.Namespace, reports); reason != "" {
			result.Warn("Reports will still show the failure. For the reports controller: %s.", reason)
		}
	}
	if missed := state.ScansMiss(snapshot, request.Home, workload.Namespace); missed != "" {
		result.Warn("Admission applies the exception, but reports will still show the failure: %s.", missed)
	}
	if running := state.ReleaseOf(snapshot, admission.Admission); p.Legacy() && workload.Namespace == "" && running.Does(release.ExceptionsSkipClusterScope) {
		return nil, fmt.Errorf("cannot except %s: %s", workload, running.Says(release.ExceptionsSkipClusterScope))
	}
	if workload.Kind == "CronJob" && request.NoConditions {
		result.Warn("Kyverno 1.11 cannot tell this CronJob's manual runs from other Jobs, so kubectl create job --from stays refused.")
	}
	if state.NeedsTouch(p) {
		result.Warn("Kyverno does not notice when an exception to a namespaced policy is deleted. After the expiry it goes on "+
			"exempting until the policy is written, as by: %s", plan.Touch(p.Ref, policy.ReloadAnnotation, "").Kubectl(pl.Cluster.Context))
	}
	return result, nil
}

func rulesToExcept(s *state.Snapshot, result *plan.Plan, ask Except, workload plan.Ref) ([]policy.Rule, error) {
	p, names := ask.Policy, ask.Rules
	if !p.Legacy() {
		return p.Rules, nil
	}
	if len(names) == 0 {
		for _, f := range s.Reports.Faults {
			about := func(object *plan.Ref) bool { return object.Kind == workload.Kind && object.Key() == workload.Key() }
			if _, exists := p.Rule(f.Authored); exists && f.Policy == p.Key() && f.Source == p.Source() && !f.Old && about(f.Workload) {
				names = append(names, f.Authored)
			}
		}
		for _, denial := range state.DenialsOf(s, workload) {
			if rule, exists := p.Rule(p.Authored(denial.Rule, denial.Object.Kind)); exists && denial.Policy.String() == p.String() {
				names = append(names, rule.Name)
			}
		}
	}
	for _, name := range names {
		if _, exists := p.Rule(name); !exists {
			return nil, fmt.Errorf("%s has no rule %q", p, name)
		}
	}
	covered := func(rule policy.Rule) bool {
		if len(names) > 0 {
			return slices.Contains(names, rule.Name)
		}
		return rule.Judges() || p.Mode() == policy.None
	}
	rules := lists.Filter(p.Rules, covered)
	if len(names) == 0 && len(rules) > 1 {
		result.Warn("Nothing shows %s failing, so the exception covers all %d rules. Name one with --rule to narrow it.", workload, len(rules))
	}
	return rules, nil
}
