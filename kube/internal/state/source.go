package state

import (
	"slices"

	"github.com/kytop/kytop/kube/internal/feed"
)

// Source is something to read that has no bit in Feed, whose width is promised and nearly used up. It is read along with
// some feeds, and loads and fails apart from them. A new source is one of these.
type Source struct {
	name string
	// With are the feeds of which any one has it read.
	With Feed
}

// ContextEntries are the GlobalContextEntries, which are read only if some policy names one.
var ContextEntries = Source{name: "context entries", With: Reports | UpdateRequests}

// WorkloadLabels are read with the reports, but only while a session asks for them.
var WorkloadLabels = Source{name: "labels", With: Reports}

// LoadingSource reports whether a source that is needed has yet to answer in full.
func LoadingSource(s *Snapshot, source Source) bool {
	return slices.ContainsFunc(s.basis.Others[source], func(status feed.Status) bool { return status.State == feed.Loading })
}

// ProblemsOf lists what keeps a source from being complete and current. One that was not needed has none.
func ProblemsOf(s *Snapshot, source Source) []Problem { return ProblemsIn(s, source, "") }

// ProblemsIn is ProblemsOf for one namespace.
func ProblemsIn(s *Snapshot, source Source, namespace string) (problems []Problem) {
	statuses := s.basis.Others[source]
	for i := range statuses {
		problems = s.addProblem(problems, &statuses[i], namespace)
	}
	return problems
}
