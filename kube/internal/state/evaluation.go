package state

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/internal/field"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
	"github.com/kytop/kytop/kube/words"
)

// Evaluation is what kytop's own scan has found of one rule, with Kyverno's answer wherever a current report has one.
type Evaluation struct {
	Faults map[*plan.Ref]*Fault
	// Unsure has the workloads of which some object could not be judged, and Doubt the reason for the first.
	Unsure map[*plan.Ref]bool
	Doubt  string
	// Gap is why the scan has not seen all that the rule is about, or why it cannot be trusted.
	Gap string
}

// Fault is one workload that fails one rule. The scan has one pointer for each workload.
type Fault struct {
	// Subject is the first of its objects that failed, which Message and Fields are about.
	Subject *plan.Ref
	Message string
	Fields  []field.Field
	Errors  bool
	// These say which of its requests admission applies the rule to. Excepted means that an exception takes one of the others.
	Pods, Creation, Updates, Excepted bool
}

// Judged reports whether Enforce would refuse anything of the workload.
func (f *Fault) Judged() bool { return f != nil && (f.Pods || f.Creation || f.Updates) }

func (e *Evaluation) unknown() string {
	if e.Gap != "" || len(e.Unsure) == 0 {
		return e.Gap
	}
	return fmt.Sprintf("%s cannot be judged, such as %s", words.Count(len(e.Unsure), "workload"), e.Doubt)
}

// outcome is that under Enforce.
func (f *Fault) outcome(p *policy.Policy, rule policy.Rule) outcome {
	switch {
	case f.Excepted && !f.Judged():
		return excepted
	case !f.Judged(), !p.Admission:
		return notJudged
	case f.Errors && p.Legacy() && p.FailurePolicy == "Ignore":
		return staysAudited
	case f.Pods:
		return podsRefused
	case f.Updates && (f.Errors || !p.AllowsExisting(rule)):
		return updatesRefused
	case f.Creation:
		return recreationRefused
	}
	return notJudged
}

func (f *Fault) finding(p *policy.Policy, rule policy.Rule, workload *plan.Ref) *report.Finding {
	check := report.Check{Source: p.Source(), Policy: p.Key(), Rule: rule.Name, Severity: p.Severity, Category: p.Category}
	result := "fail"
	if f.Errors {
		result = "error"
	}
	return report.NewFinding(check, result, f.Message, f.Subject, workload)
}

// rulings are those of an Enforce that is limited to one namespace, if that is given.
func (e *Evaluation) rulings(s *Snapshot, p *policy.Policy, rule policy.Rule, only string) map[ObjectKey]ruling {
	all := map[ObjectKey]ruling{}
	for workload, fault := range e.Faults {
		if only != "" && workload.Namespace != only {
			continue
		}
		fate := ruling{outcome: fault.outcome(p, rule), finding: fault.finding(p, rule, workload)}
		if fate.outcome < staysAudited && p.RuleModeIn(rule, s.Place(workload.Namespace)) == policy.Audit {
			fate.outcome = staysAudited
		}
		all[KeyOf(workload)] = fate
	}
	return all
}

// inPlaceOf is for a rule whose reports have a gap. Where the evaluation has one too, what either has found is all that is known.
func (e *Evaluation) inPlaceOf(gap Coverage, reported, own map[ObjectKey]ruling) (Coverage, map[ObjectKey]ruling) {
	if e.unknown() == "" {
		return Coverage{Rule: gap.Rule}, own
	}
	maps.Copy(reported, own)
	return Coverage{Rule: gap.Rule, Unknown: gap.Unknown + ", and kytop cannot tell either: " + e.unknown()}, reported
}

// beyondScans says why no scan, whether Kyverno's or kytop's, can show all that a rule would refuse.
func (s *Snapshot) beyondScans(p *policy.Policy, rule policy.Rule) string {
	unscannable := slices.IndexFunc(rule.Targets, func(target match.Target) bool {
		return !target.Outright() || target.Kind == "Event" || target.Resource == "events"
	})
	switch blind := p.ScanFit(rule).Blind; {
	case blind != "":
		return blind
	case unscannable >= 0:
		return "scans do not cover all of " + rule.Targets[unscannable].String()
	case s.notInstalled(rule):
		return s.uncalled(p, rule)
	}
	return ""
}

// GateFeeds are what decides whether admission applies a rule.
const GateFeeds = Policies | Controllers | Exclusions | Exceptions

func (s *Snapshot) gatesUnread() string {
	if problems := s.Problems(GateFeeds, ""); len(problems) > 0 {
		return problems[0].String()
	}
	return ""
}

// WantsScan lists the rules whose impact reports do not show, and which kytop's own scan may.
func WantsScan(s *Snapshot, p *policy.Policy, now time.Time) (rules []policy.Rule) {
	blindSpot := s.blindSpot(p, now)
	for _, rule := range p.Rules {
		if rule.Job != policy.Validates || s.gatesUnread() != "" || s.unloaded(p) != "" {
			continue
		}
		trial := s.newTrial(p, rule, "", now)
		if trial.beyondReach() == "" && (blindSpot != "" || trial.unscanned(p.ScanFit(rule)) != "") {
			rules = append(rules, rule)
		}
	}
	return rules
}
