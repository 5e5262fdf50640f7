package views

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/report"
	"github.com/kytop/kytop/kube/unstable"
)

type finding = *report.Finding

// keptViolations is the work that grows with the cluster. It is reused while its inputs stay the same.
type keptViolations struct {
	index     *report.Index
	query     Query
	staleness report.Staleness
	// shadows repeat the results of their originals, and so are left out.
	shadows map[report.PolicyKey]bool
	labels  *unstable.Labels
	// judgedOn is set if the filter goes by notes, which any change of the cluster may alter.
	judgedOn *kube.Snapshot
	inScope  func(*report.Check, *plan.Ref) bool

	rows   []finding
	groups []*group
	total  int
	err    error
	counts violationCounts
}

type violationCounts struct {
	report.Tally
	workloads, old, stale, fresh, unmutated int
	// oldest is the time of the next result that could go stale.
	oldest int64
}

// stands reports whether the work done holds for a newer input. Results may go stale for a minute before they are counted again.
func (k *keptViolations) stands(newer *keptViolations) bool {
	return k != nil && k.index == newer.index && k.query == newer.query && k.labels == newer.labels && k.judgedOn == newer.judgedOn &&
		maps.Equal(k.shadows, newer.shadows) && maps.Equal(k.staleness.Scanned, newer.staleness.Scanned) &&
		newer.staleness.Before >= k.staleness.Before-60 && newer.staleness.Before <= max(k.counts.oldest, k.staleness.Before+60)
}

// shown is the object that a row is about: the workload at fault, or in the raw list the reported object.
func shown(in Input, f finding) *plan.Ref {
	if in.Raw {
		return f.Subject
	}
	return f.Workload
}

func ruleOf(in Input, f finding) string {
	if in.Raw {
		return f.Rule
	}
	return f.Authored
}

// severityOf gives a missing severity the one that it ranks as.
func severityOf(check *report.Check) string { return cmp.Or(check.Severity, "medium") }

func violationFields(in Input) []field[finding] {
	object := func(f finding) *plan.Ref { return f.Workload }
	if in.Raw {
		object = func(f finding) *plan.Ref { return f.Subject }
	}
	check := func(f finding) *report.Check { return f.Check }
	return slices.Concat(objectFields(object), []field[finding]{
		{name: "policy", check: check, value: func(f finding) string { return f.Policy }},
		{name: "severity", whole: true, rank: report.Rank, check: check, value: func(f finding) string { return severityOf(f.Check) }},
		{name: "result", whole: true, value: func(f finding) string { return f.Outcome }},
		{name: "rule", prose: true, check: check, value: func(f finding) string { return f.Rule }},
		{name: "category", prose: true, check: check, value: func(f finding) string { return f.Category }},
		{name: "source", prose: true, whole: true, check: check, value: func(f finding) string { return f.Source }},
		{name: "message", prose: true, value: func(f finding) string { return f.Message }},
		noteField(in),
	}, labelFields(in))
}

func keepViolations(in Input) *keptViolations {
	kept := &keptViolations{index: in.Reports, query: in.Query, staleness: in.Staleness(in.Now)}
	kept.shadows, kept.labels = shadowsLeftOut(in), unstable.LabelsOf(in.Snapshot)
	if asksForNotes(in.Filter) {
		kept.judgedOn = in.Snapshot
	}
	if last := in.kept.violations; last.stands(kept) {
		return last
	}
	inScope, err := scope(in, kept.shadows)
	kept.inScope, kept.err = inScope, err
	if err != nil {
		return kept
	}
	scoped := in.Reports.Faults
	if in.Raw {
		scoped = in.Reports.Raw()
	}
	if !in.whole() || len(kept.shadows) > 0 {
		scoped = slices.DeleteFunc(slices.Clone(scoped), func(f finding) bool { return !inScope(f.Check, f.Workload) })
	}
	kept.total = len(withoutOld(Query{Raw: in.Raw}, scoped))
	query := in.Query
	if in.By != "" {
		query.Sort = ""
	}
	kept.rows, kept.err = arrange(violationFields(in), scoped, query)
	kept.counts, kept.rows = countViolations(in, kept.rows, kept.staleness), withoutOld(query, kept.rows)
	if in.By != "" && kept.err == nil {
		kept.groups, kept.err = groupViolations(in, kept.rows, inScope)
	}
	return kept
}

// shadowsLeftOut spares one that the user has opened.
func shadowsLeftOut(in Input) map[report.PolicyKey]bool {
	shadows := unstable.Shadows(in.Snapshot)
	for _, entry := range parseWithin(in.Within) {
		if entry.by == "policy" {
			delete(shadows, report.PolicyKey{Policy: entry.key[0], Source: entry.key[1]})
		}
	}
	return shadows
}

// withoutOld sets old revisions aside. The index has them last, so its own rows need no copy.
func withoutOld(query Query, rows []finding) []finding {
	old := func(f finding) bool { return f.Old }
	switch {
	case query.Raw:
		return rows
	case (query.Filter != "" || query.Sort != "") && slices.ContainsFunc(rows, old):
		return slices.DeleteFunc(slices.Clone(rows), old)
	}
	return rows[:sort.Search(len(rows), func(i int) bool { return old(rows[i]) })]
}

// members are the results that a row stands for.
func members(in Input, f finding) []report.Finding {
	if in.Raw {
		return []report.Finding{*f}
	}
	return f.Members
}

func resultsOf(in Input, f finding) int {
	if in.Raw {
		return 1
	}
	return len(f.Members)
}

func countViolations(in Input, rows []finding, staleness report.Staleness) violationCounts {
	counts := violationCounts{oldest: math.MaxInt64}
	revisions := map[string]bool{}
	workloads := newIDSet(len(rows))
	defer workloads.release()
	for _, f := range rows {
		if unmutated(f) && !f.Old {
			counts.unmutated += resultsOf(in, f)
			continue
		}
		if !f.Old {
			counts.Add(report.TallyOf(f.Result).Times(resultsOf(in, f)))
		}
		switch {
		case f.Old:
			for _, member := range members(in, f) {
				if member.Subject.Kind == "ReplicaSet" {
					revisions[member.Subject.Key()] = true
				}
			}
		case staleness.Of(f.Result):
			counts.stale++
		case workloads.add(f.WorkloadID):
			counts.workloads++
		}
		if f.At >= staleness.Before {
			counts.oldest = min(counts.oldest, f.At)
		}
		if f.New {
			counts.fresh++
		}
	}
	counts.old = len(revisions)
	return counts
}
