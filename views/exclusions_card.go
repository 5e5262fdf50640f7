package views

import (
	"slices"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/theme"
)

var exclusionsCard = card(exclusions, buildExclusionsCard)

// mostExcludedFirst leaves out the namespaces that are judged.
var mostExcludedFirst = []admission.Status{admission.Unknown, admission.Skipped, admission.Filtered, admission.Partial}

func buildExclusionsCard(in Input) *Sheet {
	t := exclusionTable(in)
	t.columns = []column[admission.Exclusion]{
		{Column{Least: 8}, func(e admission.Exclusion) Span { return plain(e.Namespace.Name) }},
		{Column{}, func(e admission.Exclusion) Span { return treatmentSpan(in, e) }},
		{Column{Spare: 1}, func(e admission.Exclusion) Span {
			if e.BlockedInOutage && e.Status != admission.Unknown {
				return muted("if Kyverno is up")
			}
			return Span{}
		}},
	}
	var rows []admission.Exclusion
	var below Line
	for _, e := range in.Exclusions {
		switch {
		case in.Namespace != "" && e.Namespace.Name != in.Namespace:
		case e.Status != admission.Judged:
			rows = append(rows, e)
		case below == nil && exposed(in, e):
			below = Text(theme.Warn, "! "+e.Namespace.Name+" is judged")
		}
	}
	slices.SortStableFunc(rows, func(a, b admission.Exclusion) int {
		return slices.Index(mostExcludedFirst, a.Status) - slices.Index(mostExcludedFirst, b.Status)
	})
	sheet := t.sheet(in, rows)
	sheet.Title, sheet.Empty, sheet.below = "Excluded namespaces", "None is excluded.", below
	return sheet
}
