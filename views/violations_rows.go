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
	if before := in.Previous; before != nil && before.kept != nil && before.kept.index == kept.index && before.kept.query == kept.query && before.kept.minute == kept.minute {
		return before.kept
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
			scoped = append(scoped, f)
		}
	}
	query := in.Query
	if in.By != "" {
		query.Sort = ""
	}
	kept.rows, kept.err = arrange(violationFields(in), scoped, query)
	kept.counts, kept.total = countViolations(in, kept.rows), len(scoped)
	if !in.Raw {
		old := func(f finding) bool { return f.Old }
		kept.rows = slices.DeleteFunc(slices.Clone(kept.rows), old)
		kept.total = len(slices.DeleteFunc(scoped, old))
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
	workloads, revisions := map[uint64]bool{}, map[uint64]bool{}
	stale := in.StaleResult(in.Now)
	for _, f := range rows {
		counts.Add(report.TallyOf(f.Result).Times(resultsOf(in, f)))
		switch {
		case f.Old:
			for _, member := range members(in, f) {
				if member.Subject.Kind == "ReplicaSet" {
					revisions[objectID(member.Subject)] = true
				}
			}
		case stale(f.Result):
			counts.stale++
		default:
			workloads[objectID(f.Workload)] = true
		}
		if f.New {
			counts.fresh++
		}
	}
	counts.workloads, counts.old = len(workloads), len(revisions)
	return counts
}

func objectID(object *plan.Ref) uint64 {
	return idOf([3]string{object.Kind, object.Namespace, object.Name})
}
