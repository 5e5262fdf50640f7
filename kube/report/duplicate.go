package report

import (
	"slices"

	"github.com/kytop/kytop/kube/plan"
)

type subjectKey struct{ kind, namespace, name string }

func keyOf(subject *plan.Ref) subjectKey {
	return subjectKey{kind: subject.Kind, namespace: subject.Namespace, name: subject.Name}
}

type resultKey struct {
	subject                     subjectKey
	group, source, policy, rule string
}

func resultKeyOf(check *Check, subject *plan.Ref) resultKey {
	return resultKey{subject: keyOf(subject), group: subject.Group(), source: check.Source, policy: check.Policy, rule: check.Rule}
}

func (r *Report) each(visit func(check *Check, subject *plan.Ref, at int64)) {
	for i := range r.results {
		visit(r.results[i].Check, r.results[i].Subject, r.results[i].At)
	}
	for _, passed := range r.passes {
		for check := range passed.checks.all {
			visit(check, passed.subject, r.newest)
		}
	}
}

// withoutDuplicates keeps each result in the report that has it newest, or else in the last. Reports linger
// in one API group after a switch to the other, and a stale fail must not outlive a fresh pass.
func (w *workspace) withoutDuplicates(reports []*Report) []*Report {
	contested := w.contestedSubjects(reports)
	if len(contested) == 0 {
		return reports
	}
	type claim struct {
		report *Report
		at     int64
	}
	winners := map[resultKey]claim{}
	for _, report := range reports {
		report.each(func(check *Check, subject *plan.Ref, at int64) {
			if !contested[keyOf(subject)] {
				return
			}
			key := resultKeyOf(check, subject)
			if best, found := winners[key]; !found || at >= best.at {
				winners[key] = claim{report: report, at: at}
			}
		})
	}
	trimmed := make([]*Report, len(reports))
	for i, report := range reports {
		lost := func(check *Check, subject *plan.Ref) bool {
			winner, found := winners[resultKeyOf(check, subject)]
			return found && winner.report != report
		}
		trimmed[i] = &Report{
			origin: report.origin, newest: report.newest,
			results: slices.DeleteFunc(slices.Clone(report.results), func(r Result) bool { return lost(r.Check, r.Subject) }),
		}
		for _, passed := range report.passes {
			var kept *checkList
			for check := range passed.checks.all {
				if !lost(check, passed.subject) {
					kept = &checkList{check: check, rest: kept}
				}
			}
			trimmed[i].passes = append(trimmed[i].passes, passes{subject: passed.subject, checks: kept, skipped: passed.skipped})
		}
	}
	return trimmed
}

// contestedSubjects finds the subjects of more than one report. Usually there are none.
func (w *workspace) contestedSubjects(reports []*Report) map[subjectKey]bool {
	first, contested := w.reportOf, map[subjectKey]bool{}
	defer clear(first)
	for _, report := range reports {
		var last *plan.Ref
		report.each(func(_ *Check, subject *plan.Ref, _ int64) {
			if subject == last {
				return
			}
			last = subject
			key := keyOf(subject)
			if other := first[key]; other != nil && other != report {
				contested[key] = true
			}
			first[key] = report
		})
	}
	return contested
}
