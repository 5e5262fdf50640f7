package views

import (
	"encoding/json"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/theme"
)

type impactItem struct {
	identity
	Rule    string `json:"rule"`
	Message string `json:"message"`
}

// Impact lists the workloads that Enforce would refuse.
func Impact(in Input, title string, impact kube.Impact) *Sheet {
	sheet := table[finding, impactItem]{
		columns: []column[finding]{
			{Column{Title: "NAMESPACE"}, func(f finding) Span { return orDash(f.Workload.Namespace) }},
			{Column{Title: "KIND"}, func(f finding) Span { return plain(f.Workload.Kind) }},
			{Column{Title: "NAME"}, func(f finding) Span { return plain(f.Workload.Name) }},
			{Column{Title: "RULE"}, func(f finding) Span { return plain(f.Authored) }},
			{Column{Title: "MESSAGE", Wide: true}, func(f finding) Span { return plain(f.Message) }},
		},
		item: func(f finding) *impactItem { return &impactItem{identify(*f.Workload), f.Authored, f.Message} },
	}.show(in, impact.Refused)
	sheet.Title, sheet.Headline, sheet.Problems = title, impact.Headline(), in.Problems(kube.ImpactFeeds, "")
	if sheet.Notes = []Line{Text(theme.Plain, sheet.Headline)}; impact.LeftOut.String() != "" {
		sheet.Notes = append(sheet.Notes, Text(theme.Muted, "Not counted: "+impact.LeftOut.String()+"."))
	}
	coverage := "known"
	if impact.Unknown != "" {
		coverage, sheet.Caveats = "unknown", []string{"coverage is unknown: " + impact.Unknown}
	}
	sheet.Extra = map[string]json.RawMessage{"coverage": plan.Value(coverage), "reason": plan.Value(impact.Unknown), "leftOut": plan.Value(impact.LeftOut)}
	return sheet
}
