package report

import (
	"iter"

	"github.com/kytop/kytop/kube/internal/lists"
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
		wanted := func(check *Check, _ *plan.Ref) bool { return check.Policy == of.Policy && check.Source == of.Source }
		for _, s := range x.shards {
			if !s.sightAll(wanted, yield) {
				return
			}
		}
	}
}

// SightingsOf yields every result on one object.
func (x *Index) SightingsOf(object plan.Ref) iter.Seq[Sighting] {
	wanted := func(_ *Check, subject *plan.Ref) bool {
		sameLife := subject.UID == "" || object.UID == "" || subject.UID == object.UID
		return subject.Name == object.Name && subject.Kind == object.Kind && sameLife
	}
	return func(yield func(Sighting) bool) {
		if s := x.shards[object.Namespace]; s != nil {
			s.sightAll(wanted, yield)
		}
	}
}

func (s *shard) sightAll(wanted func(*Check, *plan.Ref) bool, yield func(Sighting) bool) bool {
	return lists.All(s.reports, func(report *Report) bool { return s.sight(report, wanted, yield) })
}

func (s *shard) sight(report *Report, wanted func(*Check, *plan.Ref) bool, yield func(Sighting) bool) bool {
	more := true
	see := func(check *Check, subject *plan.Ref, outcome string, at int64) {
		if more && wanted(check, subject) {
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
