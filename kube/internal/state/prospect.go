package state

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/field"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

// Shift is how a workload's standing under a policy would change.
type Shift string

// MayBeNew is for one that will fail, and of which it is not known whether it does now.
const (
	NewlyFails Shift = "new"
	MayBeNew   Shift = "unknown"
	Fixed      Shift = "fixed"
	StillFails Shift = "same"
)

var shifts = []Shift{NewlyFails, MayBeNew, Fixed, StillFails}

// Prospect is what applying one policy would do.
type Prospect struct {
	Policy *policy.Policy
	// Replaces is the installed policy that it is compared with, or nil.
	Replaces *policy.Policy
	Affected []Affected
	Rules    []Coverage
	// Unknown is why Affected may not be whole, or empty.
	Unknown string
	LeftOut LeftOut
}

// Affected is one workload that fails the policy before, after or both. A fixed one is described as it fails now.
type Affected struct {
	Workload *plan.Ref
	Shift    Shift
	// Rule is the first that it newly fails, or else the first that it fails. Fields are those of all of them.
	Rule, Message string
	Fields        []field.Field
	// Mode is the rule's in the workload's namespace, and Effect what Enforce does to the workload, if anything.
	Mode   policy.Mode
	Effect Refusal
	// StartsToRefuse means that it failed in Audit, and will fail in Enforce.
	StartsToRefuse bool
}

// Scanned is a policy with an evaluation for each of the rules that count, by name.
type Scanned struct {
	Policy *policy.Policy
	Rules  map[string]*Evaluation
}

// failure is a fault that admission judges, or that a policy without admission reports.
type failure struct {
	rule policy.Rule
	*Fault
}

func (c Scanned) failuresOf(workload *plan.Ref) (failures []failure) {
	if c.Policy == nil {
		return nil
	}
	for _, rule := range c.Policy.Rules {
		if evaluation := c.Rules[rule.Name]; evaluation != nil && evaluation.Faults[workload].Judged() {
			failures = append(failures, failure{rule: rule, Fault: evaluation.Faults[workload]})
		}
	}
	return failures
}

func (c Scanned) isUnsureOf(workload *plan.Ref) bool {
	for _, evaluation := range c.Rules {
		if evaluation.Unsure[workload] {
			return true
		}
	}
	return false
}

// ProspectOf compares two scans of the same objects. Before has no policy if none is installed.
func ProspectOf(s *Snapshot, before, after Scanned) Prospect {
	prospect := Prospect{Policy: after.Policy, Replaces: before.Policy}
	prospect.cover(s, before, after)
	seen := map[*plan.Ref]bool{}
	for _, scanned := range []Scanned{after, before} {
		for _, evaluation := range scanned.Rules {
			for workload := range evaluation.Faults {
				if !seen[workload] {
					seen[workload] = true
					prospect.add(s, workload, before, after)
				}
			}
		}
	}
	slices.SortFunc(prospect.Affected, func(a, b Affected) int {
		return cmp.Or(slices.Index(shifts, a.Shift)-slices.Index(shifts, b.Shift), cmp.Compare(a.Workload.Namespace, b.Workload.Namespace),
			cmp.Compare(a.Workload.Name, b.Workload.Name), cmp.Compare(a.Workload.Kind, b.Workload.Kind))
	})
	return prospect
}

func (p *Prospect) cover(s *Snapshot, before, after Scanned) {
	for _, rule := range after.Policy.Rules {
		if evaluation := after.Rules[rule.Name]; evaluation != nil {
			coverage := Coverage{Rule: rule.Name, Unknown: cmp.Or(s.gatesUnread(), s.beyondScans(after.Policy, rule), evaluation.unknown())}
			p.Rules, p.Unknown = append(p.Rules, coverage), cmp.Or(p.Unknown, coverage.reason(len(after.Policy.Rules) > 1))
		}
	}
	if before.Policy == nil {
		return
	}
	for _, rule := range before.Policy.Rules {
		if evaluation := before.Rules[rule.Name]; evaluation != nil && evaluation.unknown() != "" {
			p.Unknown = cmp.Or(p.Unknown, "under the installed policy, "+evaluation.unknown())
		}
	}
}

func (p *Prospect) add(s *Snapshot, workload *plan.Ref, before, after Scanned) {
	was, will := before.failuresOf(workload), after.failuresOf(workload)
	switch {
	case len(will) > 0:
		shift, ordered := shiftOf(was, will, after)
		if shift == NewlyFails && before.isUnsureOf(workload) {
			shift = MayBeNew
		}
		affected := describeFailures(s, after.Policy, workload, ordered)
		affected.Shift = shift
		affected.StartsToRefuse = shift == StillFails && refusesAny(s, after.Policy, workload, will) && !refusesAny(s, before.Policy, workload, was)
		p.Affected = append(p.Affected, affected)
	case after.isUnsureOf(workload):
	case len(was) > 0:
		affected := describeFailures(s, before.Policy, workload, was)
		affected.Shift, affected.Effect = Fixed, ""
		p.Affected = append(p.Affected, affected)
	default:
		p.leaveOut(workload, after)
	}
}

// shiftOf lets a rule that is gone stand for one that is new, as it may only have been renamed. It puts the new failures first.
func shiftOf(was, will []failure, after Scanned) (Shift, []failure) {
	var fresh, known []failure
	for _, each := range will {
		if slices.ContainsFunc(was, func(old failure) bool { return old.rule.Name == each.rule.Name }) {
			known = append(known, each)
		} else {
			fresh = append(fresh, each)
		}
	}
	gone := 0
	for _, old := range was {
		if after.Rules[old.rule.Name] == nil {
			gone++
		}
	}
	if len(fresh) > gone {
		return NewlyFails, append(fresh, known...)
	}
	return StillFails, will
}

func describeFailures(s *Snapshot, p *policy.Policy, workload *plan.Ref, failures []failure) Affected {
	first := failures[0]
	affected := Affected{Workload: workload, Rule: first.rule.Name, Message: first.Message, Fields: first.Fields}
	affected.Mode = p.RuleModeIn(first.rule, s.Place(workload.Namespace))
	worst := first.outcome(p, first.rule)
	for _, each := range failures[1:] {
		affected.Fields, worst = field.Union(affected.Fields, each.Fields), min(worst, each.outcome(p, each.rule))
	}
	if worst < staysAudited {
		affected.Effect = refusals[worst]
	}
	return affected
}

func refusesAny(s *Snapshot, p *policy.Policy, workload *plan.Ref, failures []failure) bool {
	return slices.ContainsFunc(failures, func(each failure) bool {
		return each.outcome(p, each.rule) < staysAudited && p.RuleModeIn(each.rule, s.Place(workload.Namespace)) != policy.Audit
	})
}

func (p *Prospect) leaveOut(workload *plan.Ref, after Scanned) {
	fails, isExcepted := false, false
	for _, evaluation := range after.Rules {
		if fault := evaluation.Faults[workload]; fault != nil {
			fails, isExcepted = true, isExcepted || fault.Excepted
		}
	}
	switch {
	case isExcepted:
		p.LeftOut.Excepted++
	case fails:
		p.LeftOut.Excluded++
	}
}

// Count is the number of workloads with a shift.
func (p Prospect) Count(shift Shift) (count int) {
	for _, each := range p.Affected {
		if each.Shift == shift {
			count++
		}
	}
	return count
}

// Headline is the prospect in a sentence or two, on one line. It never says 0 for unknown.
func (p Prospect) Headline() string { return strings.Join(strings.Fields(p.headline()), " ") }

func (p Prospect) headline() string {
	lead := p.Policy.Key() + ": "
	switch {
	case len(p.Rules) == 0 && len(p.Affected) == 0:
		return lead + "it validates nothing, so no workload can fail it."
	case p.Unknown != "" && len(p.Affected) == 0:
		return lead + "unknown: " + p.Unknown + "."
	case p.Unknown != "":
		return lead + "so far " + p.counts() + "." + p.refusals() + " The rest is unknown: " + p.Unknown + "."
	case len(p.Affected) == 0:
		return lead + "no workload fails it."
	}
	return lead + p.counts() + "." + p.refusals()
}

func (p Prospect) counts() string {
	verb := func(count int, plural, singular string) string {
		if count == 1 {
			return singular
		}
		return plural
	}
	fresh, fixed := p.Count(NewlyFails), p.Count(Fixed)
	parts := []string{words.Count(fresh, "workload") + " newly " + verb(fresh, "fail", "fails")}
	if unsure := p.Count(MayBeNew); unsure > 0 {
		parts = append(parts, fmt.Sprintf("%d may", unsure))
	}
	if p.Replaces != nil {
		parts = append(parts, fmt.Sprintf("%d no longer %s", fixed, verb(fixed, "do", "does")), fmt.Sprintf("%d as before", p.Count(StillFails)))
	}
	return strings.Join(parts, ", ")
}

// refusals counts the workloads that the policy, in the mode that it is written with, would start to refuse.
func (p Prospect) refusals() (sentences string) {
	for _, effect := range refusals {
		count := 0
		for _, each := range p.Affected {
			if starts := each.StartsToRefuse || each.Shift != StillFails && each.Mode != policy.Audit; starts && each.Effect == effect {
				count++
			}
		}
		if count > 0 {
			sentences += " " + words.Count(count, "workload") + " " + effect.Meaning() + "."
		}
	}
	return sentences
}
