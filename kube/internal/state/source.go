package state

// Source is something to read that has no bit in Feed, whose width is promised and nearly used up. It is read along with
// some feeds, and loads and fails apart from them. A new source is one of these.
type Source struct {
	name string
	// With are the feeds of which any one has it read.
	With Feed
}

// ContextEntries are the GlobalContextEntries, which are read only if some policy names one.
var ContextEntries = Source{name: "context entries", With: Reports | UpdateRequests}

// ProblemsOf lists what keeps a source from being complete and current. One that was not needed has none.
func ProblemsOf(s *Snapshot, source Source) (problems []Problem) {
	statuses := s.basis.Others[source]
	for i := range statuses {
		problems = s.addProblem(problems, &statuses[i], "")
	}
	return problems
}
