package report

import (
	"iter"

	"github.com/kytop/kytop/kube/plan"
)

// Sighting is a result of any outcome, which shows that Kyverno has judged its subject.
type Sighting struct {
	*Check
	Subject, Workload *plan.Ref
	// Outcome is "pass" or "skip", or that of a Finding.
	Outcome string
	// At is in Unix seconds. For a pass or a skip it is the time of the report's newest result.
	At  int64
	Old bool
}

// Sightings yields every result of one policy.
func (x *Index) Sightings(of PolicyKey) iter.Seq[Sighting] {
	return func(yield func(Sighting) bool) {
		for _, s := range x.shards {
			for _, report := range s.reports {
				if !s.sight(report, of, yield) {
					return
				}
			}
		}
	}
}

func (s *shard) sight(report *Report, of PolicyKey, yield func(Sighting) bool) bool {
	more := true
	see := func(check *Check, subject *plan.Ref, outcome string, at int64) {
		if more && check.Policy == of.Policy && check.Source == of.Source {
			workload, old := s.owners.workload(subject)
			more = yield(Sighting{Check: check, Subject: subject, Workload: workload, Outcome: outcome, At: at, Old: old})
		}
	}
	for _, result := range report.results {
		see(result.Check, result.Subject, result.Outcome, result.At)
	}
	for _, passed := range report.passes {
		for check := range passed.checks.all {
			see(check, passed.subject, "pass", report.newest)
		}
		for check := range passed.skipped.all {
			see(check, passed.subject, "skip", report.newest)
		}
	}
	return more
}

// WorkloadOf follows an object's owners up. It follows none in a namespace without reports.
func (x *Index) WorkloadOf(object *plan.Ref) (workload *plan.Ref, old bool) {
	if s := x.shards[object.Namespace]; s != nil {
		return s.owners.workload(object)
	}
	return object, false
}
