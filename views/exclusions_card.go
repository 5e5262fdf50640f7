package views

import (
	"slices"

	"github.com/kytop/kytop/kube/admission"
)

var exclusionsCard = card(exclusions, buildExclusionsCard)

func buildExclusionsCard(in Input) *Sheet {
	t := exclusionTable(in)
	t.columns = []column[admission.Exclusion]{
		{Column{Least: 8}, func(e admission.Exclusion) Span {
			if exposed(in, e) {
				return warn("! " + e.Namespace.Name)
			}
			return plain(e.Namespace.Name)
		}},
		{Column{}, func(e admission.Exclusion) Span { return treatmentSpan(in, e) }},
		{Column{Spare: 1}, func(e admission.Exclusion) Span { return muted("outage: " + outageSpan(e).Text) }},
	}
	rows, _ := exclusionRows(in)
	sheet := t.sheet(in,
		slices.DeleteFunc(rows, func(e admission.Exclusion) bool { return e.Status == admission.Judged && !exposed(in, e) }))
	sheet.Title, sheet.Empty = "Excluded namespaces", "None is excluded."
	return sheet
}
