package views

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/report"
	"github.com/kytop/kytop/kube/unstable"
)

// groupKey has up to three parts, so that grouping 100,000 rows joins no strings.
type groupKey [3]string

type grouping func(*report.Check, *plan.Ref) groupKey

var groupings = map[string]grouping{
	"policy":    func(c *report.Check, _ *plan.Ref) groupKey { return groupKey{c.Policy, c.Source} },
	"namespace": func(_ *report.Check, w *plan.Ref) groupKey { return groupKey{w.Namespace} },
	"workload":  func(_ *report.Check, w *plan.Ref) groupKey { return groupKey{w.Namespace, w.Name, w.Kind} },
	"severity":  func(c *report.Check, _ *plan.Ref) groupKey { return groupKey{severityOf(c)} },
	"category":  func(c *report.Check, _ *plan.Ref) groupKey { return groupKey{c.Category} },
	"source":    func(c *report.Check, _ *plan.Ref) groupKey { return groupKey{c.Source} },
}

// groupingOf is nil for a name that is none.
func groupingOf(in Input, by string) grouping {
	key, isLabel := strings.CutPrefix(by, labelPrefix)
	if !isLabel {
		return groupings[by]
	}
	labels := unstable.LabelsOf(in.Snapshot)
	return func(_ *report.Check, w *plan.Ref) groupKey { return groupKey{labels.Of(w, key)} }
}

// Groupings lists what violations can be grouped by.
func Groupings() []string {
	return []string{"policy", "namespace", "workload", "severity", "category", "source"}
}

// Drill narrows a query to one group and opens it.
func (q Query) Drill(by string, key ...string) Query {
	var whole groupKey
	copy(whole[:], key)
	q.Within += by + "=" + string(plan.Value(whole)) + "\n"
	q.By, q.Sort = "", ""
	return q
}

type within struct {
	by  string
	key groupKey
}

func parseWithin(text string) []within {
	var all []within
	for line := range strings.Lines(text) {
		by, key, _ := strings.Cut(line, "=")
		entry := within{by: by}
		if json.Unmarshal([]byte(key), &entry.key) == nil && (groupings[by] != nil || strings.HasPrefix(by, labelPrefix)) {
			all = append(all, entry)
		}
	}
	return all
}

// Drilled names the groups that the query is narrowed to.
func (q Query) Drilled() string {
	var labels []string
	for _, entry := range parseWithin(q.Within) {
		labels = append(labels, entry.key.label(entry.by))
	}
	return strings.Join(labels, " › ")
}

func (k groupKey) label(by string) string {
	switch by {
	case "workload":
		return plan.Ref{Kind: k[2], Namespace: k[0], Name: k[1]}.String()
	case "namespace":
		return cmp.Or(k[0], "(cluster)")
	}
	return cmp.Or(k[0], "(none)")
}

// scope makes the test for the namespace and the groups that a query is narrowed to.
func scope(in Input, leftOut map[report.PolicyKey]bool) (func(*report.Check, *plan.Ref) bool, error) {
	if in.By != "" && groupingOf(in, in.By) == nil {
		return nil, fmt.Errorf("cannot group by %q: choose %s", in.By, strings.Join(Groupings(), ", "))
	}
	namespace, drilled := in.Namespace, parseWithin(in.Within)
	keysOf := make([]grouping, len(drilled))
	for i, entry := range drilled {
		keysOf[i] = groupingOf(in, entry.by)
	}
	return func(check *report.Check, workload *plan.Ref) bool {
		if leftOut[report.PolicyKey{Source: check.Source, Policy: check.Policy}] {
			return false
		}
		for i, entry := range drilled {
			if keysOf[i](check, workload) != entry.key {
				return false
			}
		}
		return namespace == "" || workload.Namespace == namespace
	}, nil
}

type group struct {
	key      groupKey
	first    finding
	severity string
	report.Tally
	workloads, rows int
	// id tells a workload in this group from the same one in another.
	id uint64
	// judged counts passes and violations whatever the filter, which would otherwise bend the pass rate.
	judged int
}

// size is the group's workloads or, for one workload, its violations.
func (g *group) size(by string) int {
	if by == "workload" {
		return g.rows
	}
	return g.workloads
}

func groupViolations(in Input, rows []finding, inScope func(*report.Check, *plan.Ref) bool) ([]*group, error) {
	keyOf, byCheckAlone := groupingOf(in, in.By), slices.Contains([]string{"policy", "severity", "category", "source"}, in.By)
	byKey, byCheck := map[groupKey]*group{}, map[*report.Check]*group{}
	// Rows share few checks, and a pointer hashes far faster than a key.
	find := func(check *report.Check, workload *plan.Ref) *group {
		g := byCheck[check]
		if g == nil {
			g = byKey[keyOf(check, workload)]
			if byCheckAlone {
				byCheck[check] = g
			}
		}
		return g
	}
	var groups []*group
	counted := newIDSet(len(rows))
	defer counted.release()
	for _, f := range rows {
		if f.Old {
			continue
		}
		g := find(f.Check, f.Workload)
		if g == nil {
			key := keyOf(f.Check, f.Workload)
			g = &group{key: key, id: idOf(key), first: f, severity: severityOf(f.Check)}
			byKey[key], groups = g, append(groups, g)
		}
		if f.Severity != g.severity && report.Rank(f.Severity) < report.Rank(g.severity) {
			g.severity = severityOf(f.Check)
		}
		g.Add(report.TallyOf(f.Result).Times(resultsOf(in, f)))
		if g.rows++; counted.add(g.id ^ f.WorkloadID) {
			g.workloads++
		}
	}
	passed := func(check *report.Check, workload *plan.Ref, count int) {
		if g := find(check, workload); g != nil && inScope(check, workload) {
			g.Pass, g.judged = g.Pass+count, g.judged+count
		}
	}
	// Where only the check matters, the index has the passes counted already.
	if in.whole() && byCheckAlone {
		for check, tally := range in.Reports.Tallies() {
			passed(check, nil, tally.Pass)
		}
	} else {
		for check, workload := range in.Reports.Passes() {
			passed(check, workload, 1)
		}
	}
	for _, f := range in.Reports.Faults {
		if g := find(f.Check, f.Workload); g != nil && !f.Old && inScope(f.Check, f.Workload) {
			g.judged += len(f.Members)
		}
	}
	slices.SortStableFunc(groups, func(a, b *group) int {
		return cmp.Or(report.Rank(a.severity)-report.Rank(b.severity), b.size(in.By)-a.size(in.By), b.Violations()-a.Violations())
	})
	return sorted(groupFields(in), groups, in.Sort)
}

func groupFields(in Input) []field[*group] {
	descending := func(text string) int {
		n, _ := strconv.Atoi(text)
		return -n
	}
	return []field[*group]{
		{name: "count", rank: descending, value: func(g *group) string { return strconv.Itoa(g.size(in.By)) }},
		{name: "name", value: func(g *group) string { return g.key.label(in.By) }},
	}
}
