package report

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/kytop/kytop/kube/plan"
)

// Tally counts results. An index leaves out those of old revisions.
type Tally struct {
	Fail, Warn, Error, Pass, Excepted int
	// Newest is the time of the latest result, in Unix seconds.
	Newest int64
}

// TallyOf counts one violation.
func TallyOf(result *Result) Tally {
	switch result.Outcome {
	case "fail":
		return Tally{Fail: 1, Newest: result.At}
	case "warn":
		return Tally{Warn: 1, Newest: result.At}
	}
	return Tally{Error: 1, Newest: result.At}
}

func (t Tally) plus(o Tally) Tally {
	return Tally{
		Fail:     t.Fail + o.Fail,
		Warn:     t.Warn + o.Warn,
		Error:    t.Error + o.Error,
		Pass:     t.Pass + o.Pass,
		Excepted: t.Excepted + o.Excepted,
		Newest:   max(t.Newest, o.Newest),
	}
}

// Times repeats a tally of violations.
func (t Tally) Times(n int) Tally {
	return Tally{Fail: t.Fail * n, Warn: t.Warn * n, Error: t.Error * n, Newest: t.Newest}
}

// Add counts other's results in t.
func (t *Tally) Add(other Tally) { *t = t.plus(other) }

// Violations is the number of fail, warn and error results.
func (t Tally) Violations() int { return t.Fail + t.Warn + t.Error }

// Results is the number of results of any outcome that kytop keeps.
func (t Tally) Results() int { return t.Violations() + t.Pass + t.Excepted }

// PolicyKey is how results name a policy. Different kinds may share a name.
type PolicyKey struct{ Source, Policy string }

// Index is every report's content at one moment. It never changes once built.
type Index struct {
	// Faults holds the first finding of each fault, worst first, and then those of old revisions.
	Faults   []*Finding
	Policies map[PolicyKey]Tally
	// Kinds holds each kind that has a result.
	Kinds map[string]bool
	// Fixed counts the faults that were there at the start and are no longer.
	Fixed  int
	shards map[string]*shard
}

// Raw lists every violation, worst first.
func (x *Index) Raw() []*Finding {
	namespaces := slices.Sorted(maps.Keys(x.shards))
	var places [ranks][]*Finding
	for _, namespace := range namespaces {
		s := x.shards[namespace]
		faults := slices.Collect(s.faults)
		// An old revision's results stand with their workload's.
		if len(s.ranked[ranks]) > 0 {
			slices.SortFunc(faults, func(a, b *Finding) int { return compareFindings(*a, *b) })
		}
		for _, fault := range faults {
			for i := range fault.Members {
				member := &fault.Members[i]
				places[member.rank] = append(places[member.rank], member)
			}
		}
	}
	return slices.Concat(places[:]...)
}

// Passes yields each passing result's check and workload, but for those of old revisions.
func (x *Index) Passes() iter.Seq2[*Check, *plan.Ref] {
	return func(yield func(*Check, *plan.Ref) bool) {
		for _, s := range x.shards {
			for _, report := range s.reports {
				for _, passed := range report.passes {
					workload, old := s.owners.workload(passed.subject)
					for check := range passed.checks.all {
						if !old && !yield(check, workload) {
							return
						}
					}
				}
			}
		}
	}
}

// Tallies yields each check's results, a namespace at a time.
func (x *Index) Tallies() iter.Seq2[*Check, Tally] {
	return func(yield func(*Check, Tally) bool) {
		for _, s := range x.shards {
			for check, tally := range s.tallies {
				if !yield(check, tally) {
					return
				}
			}
		}
	}
}

// Excepted lists the results that an exception turned into skips.
func (x *Index) Excepted() []Finding {
	var all []Finding
	for _, s := range x.shards {
		all = append(all, s.excepted...)
	}
	return all
}

// OtherProducers names what writes reports in an API group, beside Kyverno.
func (x *Index) OtherProducers(group string) []string {
	names := map[string]bool{}
	for _, s := range x.shards {
		for _, report := range s.reports {
			if report.group == group && report.foreign != "" {
				names[report.foreign] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// Indexer keeps an Index up to date, a namespace at a time.
type Indexer struct {
	shards    map[string]*shard
	baselines map[string]baseline
	built     *Index
	workspace workspace
}

// Update replaces what is known of one namespace.
func (x *Indexer) Update(namespace string, reports []*Report, links []*Owner, rules RuleNames) {
	start := x.baselines[namespace]
	if x.baselines != nil && start == nil {
		start = baseline{}
	}
	if x.shards == nil {
		x.shards, x.workspace = map[string]*shard{}, workspace{reportOf: map[subjectKey]*Report{}, before: map[uint64]*Finding{}}
	}
	x.shards[namespace], x.built = x.workspace.build(cmp.Or(x.shards[namespace], &shard{}), reports, links, rules, start), nil
	if len(reports)+len(start) == 0 {
		delete(x.shards, namespace)
	}
}

// Namespaces lists the namespaces that hold reports.
func (x *Indexer) Namespaces() []string { return slices.Sorted(maps.Keys(x.shards)) }

// MarkStart takes the present faults as the ones to compare with. Later calls do nothing.
func (x *Indexer) MarkStart() {
	if x.baselines != nil {
		return
	}
	x.baselines = map[string]baseline{}
	for namespace, s := range x.shards {
		var start baseline
		for fault := range s.faults {
			if !fault.Old {
				start = append(start, fault.FaultID)
			}
		}
		slices.Sort(start)
		x.baselines[namespace] = slices.Clone(start)
	}
}

// Index returns the same value until something changes.
func (x *Indexer) Index() *Index {
	if x.built != nil {
		return x.built
	}
	index := &Index{Policies: map[PolicyKey]Tally{}, Kinds: map[string]bool{}, shards: maps.Clone(x.shards)}
	var faults [][]*Finding
	namespaces := x.Namespaces()
	for rank := range ranks + 1 {
		for _, namespace := range namespaces {
			if some := x.shards[namespace].ranked[rank]; len(some) > 0 {
				faults = append(faults, some)
			}
		}
	}
	index.Faults = slices.Concat(faults...)
	for _, s := range x.shards {
		index.Fixed += s.fixed
		maps.Copy(index.Kinds, s.kinds)
		for check, tally := range s.tallies {
			key := PolicyKey{Source: check.Source, Policy: check.Policy}
			index.Policies[key] = index.Policies[key].plus(tally)
		}
	}
	x.built = index
	return index
}
