package views

import (
	"encoding/json"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/unstable"
	"github.com/kytop/kytop/theme"
)

type impactItem struct {
	identity
	Rule    string       `json:"rule"`
	Message string       `json:"message"`
	Effect  kube.Refusal `json:"effect"`
}

type undeletableItem struct {
	identity
	// Refused is "yes" or "unknown".
	Refused string `json:"refused"`
}

type coverageItem struct {
	Rule     string `json:"rule"`
	Coverage string `json:"coverage"`
	Reason   string `json:"reason"`
}

func coverage(unknown string) string {
	if unknown != "" {
		return "unknown"
	}
	return "known"
}

func coverageItems(rules []unstable.Coverage) []coverageItem {
	items := []coverageItem{}
	for _, rule := range rules {
		items = append(items, coverageItem{Rule: rule.Rule, Coverage: coverage(rule.Unknown), Reason: rule.Unknown})
	}
	return items
}

// Impact lists the workloads that Enforce would refuse.
func Impact(in Input, title string, impact kube.Impact) *Sheet {
	sheet := table[finding, impactItem]{
		columns: []column[finding]{
			{Column{Title: "NAMESPACE"}, func(f finding) Span { return orDash(f.Workload.Namespace) }},
			{Column{Title: "KIND"}, func(f finding) Span { return plain(f.Workload.Kind) }},
			{Column{Title: "NAME"}, func(f finding) Span { return plain(f.Workload.Name) }},
			{Column{Title: "RULE"}, func(f finding) Span { return plain(f.Authored) }},
			{Column{Title: "EFFECT"}, func(f finding) Span { return plain(string(impact.EffectOn(f))) }},
			{Column{Title: "MESSAGE", Wide: true}, func(f finding) Span { return plain(f.Message) }},
		},
		item: func(f finding) *impactItem {
			return &impactItem{identity: identify(*f.Workload), Rule: f.Authored, Message: f.Message, Effect: impact.EffectOn(f)}
		},
	}.show(in, impact.Refused)
	sheet.Title = title
	sheet.Headline = impact.Headline()
	sheet.Problems = in.Problems(kube.ImpactFeeds|kube.Exceptions, "")
	if impact.LeftOut.String() != "" {
		sheet.Notes = append(sheet.Notes, Text(theme.Muted, "Not counted: "+impact.LeftOut.String()+"."))
	}
	if impact.Unknown != "" {
		sheet.Caveats = []string{"coverage is unknown: " + impact.Unknown}
	} else if impact.ByKytop != "" {
		sheet.Caveats = []string{"kytop has judged the objects itself, as " + impact.ByKytop}
		sheet.Problems = in.Problems(unstable.GateFeeds, "")
	}
	sheet.Caveats = append(sheet.Caveats, unstable.ReleaseCaveats(in.Snapshot)...)
	undeletable := []undeletableItem{}
	for _, each := range impact.Undeletable {
		item := undeletableItem{identity: identify(each.Object), Refused: kube.Unknown}
		if each.Sure {
			item.Refused = kube.Yes
		}
		undeletable = append(undeletable, item)
	}
	sheet.Extra = map[string]json.RawMessage{
		"coverage":    plan.Value(coverage(impact.Unknown)),
		"reason":      plan.Value(impact.Unknown),
		"rules":       plan.Value(coverageItems(impact.Rules)),
		"undeletable": plan.Value(undeletable),
		"leftOut":     plan.Value(impact.LeftOut),
	}
	return sheet
}
