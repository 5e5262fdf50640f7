package views

import (
	"cmp"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/report"
)

type finding = *report.Finding

// keptViolations is the work that grows with the cluster. It is reused while its inputs stay the same.
type keptViolations struct {
	index  *report.Index
	query  Query
	minute time.Time

	rows   []finding
	groups []*group
	total  int
	err    error
	counts violationCounts
}

type violationCounts struct {
	report.Tally
	workloads, old, stale, fresh int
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

func violationFields(in Input) []field[finding] {
	object := func(f finding) *plan.Ref { return f.Workload }
	if in.Raw {
		object = func(f finding) *plan.Ref { return f.Subject }
	}
	return append(objectFields(object), []field[finding]{
		{name: "policy", value: func(f finding) string { return f.Policy }},
		{name: "severity", whole: true, rank: report.Rank, value: func(f finding) string { return cmp.Or(f.Severity, "medium") }},
		{name: "result", whole: true, value: func(f finding) string { return f.Outcome }},
		{name: "rule", prose: true, value: func(f finding) string { return f.Rule }},
		{name: "category", prose: true, value: func(f finding) string { return f.Category }},
		{name: "source", prose: true, whole: true, value: func(f finding) string { return f.Source }},
		{name: "message", prose: true, value: func(f finding) string { return f.Message }},
	}...)
}

func keepViolations(in Input) *keptViolations {
	kept := &keptViolations{index: in.Reports, query: in.Query, minute: in.Now.Truncate(time.Minute)}
	if before := in.kept; before != nil && before.index == kept.index && before.query == kept.query && before.minute.Equal(kept.minute) {
		return before
	}
	inScope, err := scope(in)
	if kept.err = err; err != nil {
		return kept
	}
	all := in.Reports.Faults
	if in.Raw {
		all = in.Reports.Raw
	}
	scoped := make([]finding, 0, len(all))
	for _, f := range all {
		if inScope(f.Check, f.Workload) {
			if scoped = append(scoped, f); in.Raw || !f.Old {
				kept.total++
			}
		}
	}
	query := in.Query
	if in.By != "" {
		query.Sort = ""
	}
	kept.rows, kept.err = arrange(violationFields(in), scoped, query)
	if kept.counts = countViolations(in, kept.rows); !in.Raw {
		kept.rows = slices.DeleteFunc(kept.rows, func(f finding) bool { return f.Old })
	}
	if in.By != "" && kept.err == nil {
		kept.groups, kept.err = groupViolations(in, kept.rows, inScope)
	}
	return kept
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

func countViolations(in Input, rows []finding) violationCounts {
	var counts violationCounts
	workloads, revisions := make([]uint64, 0, len(rows)), map[string]bool{}
	stale := in.StaleResult(in.Now)
	for _, f := range rows {
		counts.Add(report.TallyOf(f.Result).Times(resultsOf(in, f)))
		switch {
		case f.Old:
			for _, member := range members(in, f) {
				if member.Subject.Kind == "ReplicaSet" {
					revisions[member.Subject.Key()] = true
				}
			}
		case stale(f.Result):
			counts.stale++
		default:
			workloads = append(workloads, f.WorkloadID)
		}
		if f.New {
			counts.fresh++
		}
	}
	counts.workloads, counts.old = distinct(workloads), len(revisions)
	return counts
}

// distinct sorts rather than fill a map, which at 100,000 rows would cost several times the memory.
func distinct(ids []uint64) int {
	slices.Sort(ids)
	return len(slices.Compact(ids))
}
