package views

import (
	"slices"

	"github.com/kytop/kytop/kube/doctor"
)

type fleetFinding struct {
	Context string `json:"context"`
	doctor.Finding
}

// FleetDoctor lists the findings of every cluster of the input's fleet, worst first.
func FleetDoctor(in Input) *Sheet {
	type row = fleetFinding
	var rows []row
	var caveats []string
	for _, cluster := range in.clusters() {
		for _, finding := range cluster.Findings {
			rows = append(rows, row{Context: cluster.Context, Finding: finding})
		}
		for _, caveat := range cluster.Caveats {
			caveats = append(caveats, cluster.Context+": "+caveat)
		}
	}
	slices.SortStableFunc(rows, func(a, b row) int {
		return slices.Index(doctor.Severities(), a.Severity) - slices.Index(doctor.Severities(), b.Severity)
	})
	t := table[row, row]{
		columns: []column[row]{
			{Column{Title: "CONTEXT"}, func(f row) Span { return plain(f.Context) }},
			{Column{Title: "SEVERITY"}, func(f row) Span { return plain(f.Severity) }},
			{Column{Title: "CHECK"}, func(f row) Span { return plain(f.Check) }},
			{Column{Title: "SUBJECT", Wide: true}, func(f row) Span { return plain(f.Subject) }},
			{Column{Title: "FINDING"}, func(f row) Span { return plain(f.Message) }},
			{Column{Title: "FIX", Wide: true}, func(f row) Span { return plain(f.Fix) }},
		},
		fields: []field[row]{
			{name: "context", value: func(f row) string { return f.Context }},
			{name: "check", value: func(f row) string { return f.Check }},
			{name: "subject", value: func(f row) string { return f.Subject }},
			{name: "severity", whole: true, prose: true, value: func(f row) string { return f.Severity }},
			{name: "message", prose: true, value: func(f row) string { return f.Message }},
		},
		item: func(f row) *row { return &f },
	}
	shown, err := arrange(t.fields, rows, in.Query)
	sheet := t.show(in, shown)
	sheet.Title, sheet.Err, sheet.Caveats, sheet.Problems = "Doctor", err, caveats, fleetProblems(in)
	sheet.Severity = func(row int) string { return shown[row].Severity }
	if len(sheet.Problems) == 0 && len(rows) == 0 {
		sheet.Empty = "No findings."
	}
	return sheet
}
