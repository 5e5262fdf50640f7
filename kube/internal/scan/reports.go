package scan

import (
	"cmp"
	"time"

	"github.com/kytop/kytop/kube/internal/evaluate"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
)

// Weight is how far a result of Kyverno's still speaks for an object.
type Weight int

// Outdated means that the object has been written to since, though perhaps not where the rule looks.
const (
	Silent Weight = iota
	Outdated
	Current
)

// WeightOf gives none to a skip, or to a result that is older than the rule.
func WeightOf(result report.Sighting, p *policy.Policy, written time.Time) Weight {
	switch {
	case result.Outcome == "", result.Outcome == "skip", result.At < p.Writes.Checks.Unix():
		return Silent
	case result.At <= written.Unix():
		return Outdated
	}
	return Current
}

// reports finds Kyverno's results on the objects of a scan.
type reports struct {
	snapshot *state.Snapshot
	// failing has the message of each violation.
	failing map[violation]string
	// last has the results on the object that was asked about last. Finding them takes a search of its namespace.
	last    *sighted
	results map[state.RuleKey]report.Sighting
}

type violation struct {
	subject state.ObjectKey
	rule    state.RuleKey
}

func newReports(s *state.Snapshot) *reports {
	r := &reports{snapshot: s, failing: map[violation]string{}}
	for _, fault := range s.Reports.Faults {
		rule := state.RuleKey{Policy: s.PolicyOf(fault.Check), Rule: fault.Authored}
		for _, each := range fault.Members {
			r.failing[violation{subject: state.KeyOf(each.Subject), rule: rule}] = each.Message
		}
	}
	return r
}

// weigh puts Kyverno's answer in place of kytop's. If the two differ on the same object, kytop's others cannot be trusted either.
func (r *reports) weigh(j *job, o *sighted, own evaluate.Judgement) evaluate.Judgement {
	if j.reported == nil {
		return own
	}
	rule := state.RuleKey{Policy: j.reported, Rule: j.rule.Name}
	message, reportedFailing := r.failing[violation{subject: state.KeyOf(o.self), rule: rule}]
	if agree := reportedFailing == (own.Outcome == evaluate.Fail); agree && own.Outcome != evaluate.Unknown {
		return own
	}
	if r.last != o {
		r.last, r.results = o, state.ResultsOn(r.snapshot, o.Ref)
	}
	result := r.results[rule]
	theirs := evaluate.Judgement{Outcome: evaluate.Pass}
	if result.Outcome != "pass" {
		theirs = evaluate.Judgement{Outcome: evaluate.Fail, Errors: result.Outcome == "error", Message: message}
	}
	switch weight := WeightOf(result, j.reported, o.written); {
	case weight == Silent, weight == Outdated && own.Outcome != evaluate.Unknown:
		return own
	case own.Outcome != evaluate.Unknown && (own.Outcome == evaluate.Fail) != (theirs.Outcome == evaluate.Fail):
		j.Gap = cmp.Or(j.Gap, "kytop's evaluation disagrees with Kyverno's report on "+o.self.String())
	}
	return theirs
}
