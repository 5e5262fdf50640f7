package views

import (
	"cmp"
	"strings"

	"github.com/kytop/kytop/kube/doctor"
	"github.com/kytop/kytop/theme"
)

var doctorPane = &Pane{
	Name: "doctor", Help: "what is wrong, what will follow, and the fix", Numbered: true, Global: true,
	// Each check says for itself what it could not read.
	Uses:  doctor.Feeds(),
	build: buildDoctor, still: true,
	legend: []meaning{
		{of: "critical", is: "Writes fail or policies are not applied, now or very soon."},
		{of: "warning", is: "Something is fragile, or does not do what it seems to."},
		{of: "info", is: "It is worth knowing, or a check could not see everything."},
		{of: "CHECK", is: "The check's name. Open the row for its fix, consequence and evidence."},
	},
}

func doctorTable() table[doctor.Finding, doctor.Finding] {
	type row = doctor.Finding
	return table[row, row]{
		columns: []column[row]{
			{Column{Title: "SEVERITY"}, func(f row) Span { return severitySpan(f.Severity) }},
			{Column{Title: "CHECK", Spare: 1}, func(f row) Span { return muted(f.Check) }},
			{Column{Title: "SUBJECT", Least: 24, Spare: 2}, func(f row) Span { return plain(f.Subject) }},
			{Column{Title: "FINDING", Least: 62, Prose: true}, func(f row) Span { return plain(f.Message) }},
		},
		fields: []field[row]{
			{name: "check", value: func(f row) string { return f.Check }},
			{name: "subject", value: func(f row) string { return f.Subject }},
			{name: "severity", whole: true, prose: true, value: func(f row) string { return f.Severity }},
			{name: "message", prose: true, value: func(f row) string { return f.Message }},
		},
		id:      func(f row) uint64 { return idOf([3]string{f.Check, f.Subject, f.Fix}) },
		item:    func(f row) *row { return &f },
		caption: func(f row) string { return f.Subject },
		target:  func(f row) Target { return Target{Object: f.Object, Copy: cmp.Or(f.Fix, f.Message)} },
		detail: func(f row) []Line {
			return facts(
				Line{{padLabel(f.Severity), severitySpan(f.Severity).Role}, {f.Message, theme.Strong}},
				fact("Fix", Span{f.Fix, theme.Info}),
				fact("Subject", plain(f.Subject+" ("+f.Check+")")),
				fact("Consequence", plain(f.Consequence)),
				fact("Evidence", plain(f.Evidence)),
			)
		},
	}
}

func buildDoctor(in Input) *Sheet {
	type row = doctor.Finding
	examine, clean := doctor.Examine, "No findings."
	if in.Uninstalled {
		examine, clean = doctor.VerifyRemoval, "Kyverno is removed: no webhooks, CRDs or namespace remain."
	}
	rows, problems := examine(in.Snapshot, in.Now)
	t := doctorTable()
	if in.Printed {
		t.columns = append(t.columns, column[row]{Column{Title: "FIX", Wide: true}, func(f row) Span {
			return plain(strings.TrimSpace(f.Fix))
		}})
	}
	shown, err := arrange(t.fields, rows, in.Query)
	sheet := t.show(in, shown)
	counts := map[string]int{}
	for _, f := range rows {
		counts[f.Severity]++
	}
	sheet.Total = len(rows)
	sheet.Err = err
	sheet.Problems = problems
	sheet.Empty = clean
	sheet.Detailed = true
	if !in.Uninstalled {
		sheet.Caveats = doctor.Caveats(in.Snapshot)
	}
	sheet.Severity = func(row int) string { return shown[row].Severity }
	sheet.Summary = Dotted(counted(counts["critical"], "critical", theme.Bad), counted(counts["warning"], "warning", theme.Warn),
		counted(counts["info"], "info", theme.Muted))
	return sheet
}
