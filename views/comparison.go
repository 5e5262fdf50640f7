package views

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

type differenceItem struct {
	identity
	Rule string `json:"rule"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

func describeDifference(d kube.Difference) *differenceItem {
	return &differenceItem{identity: identify(d.Object), Rule: d.Rule, Old: d.Old, New: d.New}
}

// Comparison lists the objects on which an old policy and its successors differ.
func Comparison(in Input, old plan.Ref, comparison kube.Comparison) *Sheet {
	type row = kube.Difference
	sheet := table[row, differenceItem]{
		columns: []column[row]{
			{Column{Title: "NAMESPACE"}, func(d row) Span { return orDash(d.Object.Namespace) }},
			{Column{Title: "KIND"}, func(d row) Span { return plain(d.Object.Kind) }},
			{Column{Title: "NAME"}, func(d row) Span { return plain(d.Object.Name) }},
			{Column{Title: "RULE"}, func(d row) Span { return orDash(d.Rule) }},
			{Column{Title: "OLD"}, func(d row) Span { return plain(d.Old) }},
			{Column{Title: "NEW"}, func(d row) Span { return plain(d.New) }},
		},
		item:   describeDifference,
		detail: func(d row) []Line { return []Line{differenceLine(d)} },
	}.show(in, comparison.Differences)
	sheet.Title = "Comparison of " + old.String()
	sheet.Headline = old.String() + " and its successors " + comparison.Headline() + "."
	var agree, differ *int
	if comparison.Unknown == "" {
		agree, differ = &comparison.Agree, &comparison.Differ
	} else {
		sheet.Headline = "Whether " + old.String() + " and its successors agree is unknown."
		sheet.Problems = []kube.Problem{{Source: comparedBy(old), Reason: comparison.Unknown, State: "partial"}}
	}
	sheet.Caveats = caveatsOf(comparison)
	sheet.Extra = map[string]json.RawMessage{
		"agree":      plan.Value(agree),
		"differ":     plan.Value(differ),
		"coverage":   plan.Value(coverage(comparison.Unknown)),
		"reason":     plan.Value(comparison.Unknown),
		"leftBehind": plan.Value(list(comparison.LeftBehind)),
	}
	return sheet
}

func comparedBy(old plan.Ref) string {
	if strings.HasSuffix(old.Kind, "CleanupPolicy") {
		return "preview"
	}
	return "reports"
}

func caveatsOf(comparison kube.Comparison) []string {
	caveats := slices.Clone(comparison.Caveats)
	if len(comparison.LeftBehind) > 0 {
		caveats = append(caveats, "these rules have no successor, and are not compared: "+words.List(comparison.LeftBehind, 20))
	}
	return caveats
}

// comparisonLines are the part of a policy's detail that tells of its shadow.
func comparisonLines(comparison kube.Comparison) []Line {
	const mostShown = 50
	var names []string
	for _, successor := range comparison.Successors {
		names = append(names, successor.String())
	}
	lines := append(heading("Conversion"), facts(
		fact("Shadowed by", plain(words.List(names, 8))),
		fact("Reports", comparisonSpan(comparison)),
		fact("Left behind", warn(words.List(comparison.LeftBehind, 8))),
	)...)
	for _, d := range comparison.Differences[:min(mostShown, len(comparison.Differences))] {
		lines = append(lines, differenceLine(d))
	}
	if len(comparison.Differences) > mostShown {
		lines = append(lines, Line{muted("kytop policy compare lists them all.")})
	}
	return lines
}

func differenceLine(d kube.Difference) Line {
	old := "the old policy"
	if d.Rule != "" {
		old = "rule " + d.Rule
	}
	return Line{plain(d.Object.String()), muted(": " + old + " gives " + d.Old + ", and its successor " + d.New)}
}

func comparisonSpan(comparison kube.Comparison) Span {
	if comparison.Unknown != "" || comparison.Differ > 0 {
		return warn(comparison.Headline())
	}
	return good(comparison.Headline())
}
