package views

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/fleet"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

const fleetByPolicy = "policy"

var fleetPane = &Pane{
	Name: "fleet", Help: "a row for each of several clusters, or each policy across them", Global: true,
	Groupings: []string{fleetByPolicy},
	build: func(in Input) *Sheet {
		if in.By == fleetByPolicy {
			return buildSpreads(in)
		}
		return buildFleet(in)
	},
	legend: []meaning{
		{of: "sign in", is: "The context's credential plugin needs you. Open the row to run it."},
		{of: "busy", is: "The server takes connections, and did not answer in time. It is asked again."},
		{of: "READY", is: "The admission controller's ready replicas, out of those wanted."},
		{of: "FAIL RESULTS", is: "The results that fail, warn or end in an error. A workload has several: open the cluster to count those."},
		{of: "EXPIRED", is: "The objects whose TTL has run out."},
		{of: "CRITICAL", is: "The doctor's critical findings, as the overview counts them."},
		{of: "OLD KINDS", is: "The policies and cleanup policies of the kinds that Kyverno 1.20 freezes."},
		{of: "? and 3+", is: "The number is unknown, or at least 3. Not everything could be read."},
		{of: "AGE", is: "How long ago the row was read."},
	},
}

type fleetItem struct {
	Context          string      `json:"context"`
	State            fleet.State `json:"state"`
	Verdict          string      `json:"verdict"`
	Reason           string      `json:"reason"`
	Version          *string     `json:"version"`
	Ready            *int        `json:"ready"`
	Desired          *int        `json:"desired"`
	Violations       *int        `json:"violations"`
	Expired          *int        `json:"expired"`
	CriticalFindings *int        `json:"criticalFindings"`
	OldKinds         *int        `json:"oldKinds"`
	ReadAt           *time.Time  `json:"readAt"`
}

func wholeOrNull(count fleet.Count) *int {
	if !count.Whole {
		return nil
	}
	return &count.N
}

func describeRow(r fleet.Row) *fleetItem {
	item := &fleetItem{
		Context: r.Context, State: r.State, Verdict: cmp.Or(r.Health.Verdict, kube.Unknown), Reason: r.Health.Reason,
		Ready: wholeOrNull(r.Ready), Desired: wholeOrNull(r.Desired), Violations: wholeOrNull(r.Violations), Expired: wholeOrNull(r.Expired),
		CriticalFindings: wholeOrNull(r.Critical), OldKinds: wholeOrNull(r.OldKinds), ReadAt: stamp(r.At),
	}
	if r.Version != "" {
		item.Version = &r.Version
	}
	return item
}

// atLeastSpan gives a count its role only if there is something to count.
func atLeastSpan(count fleet.Count, role theme.Role) Span {
	switch {
	case count.N == 0 && count.Whole:
		return muted("0")
	case count.N == 0:
		return muted("?")
	case count.Whole:
		return Span{strconv.Itoa(count.N), role}
	}
	return Span{strconv.Itoa(count.N) + "+", role}
}

func verdictSpan(r fleet.Row) Span {
	switch r.State {
	case fleet.Waiting:
		return muted(string(r.State))
	case fleet.SignIn, fleet.Busy, fleet.Unreachable:
		return warn(string(r.State))
	}
	return Span{r.Health.Verdict, VerdictRole(r.Health)}
}

func readyOf(r fleet.Row) Span {
	text := fmt.Sprintf("%d/%d", r.Ready.N, r.Desired.N)
	switch {
	case !r.Ready.Whole:
		return muted("?")
	case r.Ready.N < r.Desired.N:
		return bad(text)
	}
	return plain(text)
}

// noteOf is what most needs saying about a row.
func noteOf(r fleet.Row) string {
	if calm := r.Health.Verdict == kube.Enforcing || r.Health.Verdict == kube.Auditing; calm && len(r.Problems) > 0 {
		return r.Problems[0].String()
	}
	return r.Health.Reason
}

func buildFleet(in Input) *Sheet {
	type row = fleet.Row
	sheet := table[row, fleetItem]{
		columns: []column[row]{
			{Column{Title: "CONTEXT", Least: 12}, func(r row) Span { return plain(r.Context) }},
			{Column{Title: "VERDICT"}, verdictSpan},
			{Column{Title: "VERSION"}, func(r row) Span { return muted(cmp.Or(r.Version, "?")) }},
			{Column{Title: "READY"}, readyOf},
			{Column{Title: "FAIL RESULTS", Right: true, Spare: 1}, func(r row) Span { return atLeastSpan(r.Violations, theme.Plain) }},
			{Column{Title: "EXPIRED", Right: true, Spare: 2}, func(r row) Span { return atLeastSpan(r.Expired, theme.Warn) }},
			{Column{Title: "CRITICAL", Right: true}, func(r row) Span { return atLeastSpan(r.Critical, theme.Bad) }},
			{Column{Title: "OLD KINDS", Right: true, Spare: 3}, func(r row) Span { return atLeastSpan(r.OldKinds, theme.Plain) }},
			{Column{Title: "AGE", Right: true, Drawn: true}, func(r row) Span {
				if r.At.IsZero() {
					return Span{}
				}
				return muted(words.Span(time.Since(r.At)))
			}},
			{Column{Title: "NOTE", Least: 20, Spare: 4, Prose: true}, func(r row) Span { return muted(noteOf(r)) }},
		},
		fields: []field[row]{
			{name: "context", value: func(r row) string { return r.Context }},
			{name: "verdict", value: func(r row) string { return verdictSpan(r).Text }},
			{name: "version", value: func(r row) string { return r.Version }},
		},
		id:      func(r row) uint64 { return idOf(r.Context) },
		item:    describeRow,
		detail:  func(r row) []Line { return facts(fact("Context", plain(r.Context)), fact("Verdict", plain(noteOf(r)))) },
		target:  func(r row) Target { return Target{Context: r.Context, Copy: r.Context} },
		caption: noteOf,
	}.sheet(in, in.clusters())
	sheet.Summary, sheet.Problems = fleetSummary(in.clusters()), fleetProblems(in)
	return sheet
}

// fleetSummary counts the rows by their verdict, in the order in which they come.
func fleetSummary(rows []fleet.Row) Line {
	var order []Span
	counts := map[string]int{}
	for _, r := range rows {
		verdict := verdictSpan(r)
		if counts[verdict.Text]++; counts[verdict.Text] == 1 {
			order = append(order, verdict)
		}
	}
	for i, verdict := range order {
		order[i] = counted(counts[verdict.Text], verdict.Text, verdict.Role)
	}
	return Dotted(order...)
}

// fleetProblems is for what is printed. On the screen each row says its own.
func fleetProblems(in Input) []kube.Problem {
	if !in.Printed {
		return nil
	}
	var problems []kube.Problem
	for _, r := range in.clusters() {
		for _, problem := range r.Problems {
			problem.Source = r.Context + ": " + problem.Source
			problems = append(problems, problem)
		}
	}
	return problems
}
