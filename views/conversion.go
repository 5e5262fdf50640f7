package views

import (
	"encoding/json"
	"slices"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

type convertedItem struct {
	Kind    string            `json:"kind"`
	Policy  string            `json:"policy"`
	Rule    string            `json:"rule"`
	Status  string            `json:"status"`
	Reason  string            `json:"reason"`
	Notes   []string          `json:"notes"`
	Objects []json.RawMessage `json:"objects"`
}

// Conversion lists each rule with what it has become.
func Conversion(in Input, conversion kube.Conversion) *Sheet {
	type row = kube.ConvertedRule
	sheet := table[row, convertedItem]{
		columns: []column[row]{
			{Column{Title: "POLICY"}, func(r row) Span { return plain(r.Source.Key()) }},
			{Column{Title: "RULE"}, func(r row) Span { return orDash(r.Rule) }},
			{Column{Title: "STATUS"}, func(r row) Span { return plain(string(r.Status)) }},
			{Column{Title: "BECOMES", Wide: true}, func(r row) Span {
				var names []string
				for _, object := range r.Objects {
					names = append(names, object.Ref.String())
				}
				return plain(words.Join(", ", names...))
			}},
			{Column{Title: "REASON"}, func(r row) Span { return plain(words.Join(" ", append([]string{r.Reason}, r.Notes...)...)) }},
		},
		item: func(r row) *convertedItem {
			item := &convertedItem{
				Kind: r.Source.Kind, Policy: r.Source.Key(), Rule: r.Rule, Status: string(r.Status), Reason: r.Reason,
				Notes: list(r.Notes), Objects: []json.RawMessage{},
			}
			for _, object := range r.Objects {
				item.Objects = append(item.Objects, object.Manifest)
			}
			return item
		},
	}.show(in, conversion.Items)
	sheet.Title, sheet.Headline, sheet.Caveats = "Conversion", conversion.Summary(), slices.Concat(conversion.LeftOut, conversion.Notes)
	return sheet
}

type differenceItem struct {
	identity
	Rule string `json:"rule"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// Comparison lists the objects on which an old policy and its successors differ.
func Comparison(in Input, old plan.Ref, comparison kube.Comparison) *Sheet {
	type row = kube.Difference
	sheet := table[row, differenceItem]{
		columns: []column[row]{
			{Column{Title: "NAMESPACE"}, func(d row) Span { return orDash(d.Object.Namespace) }},
			{Column{Title: "KIND"}, func(d row) Span { return plain(d.Object.Kind) }},
			{Column{Title: "NAME"}, func(d row) Span { return plain(d.Object.Name) }},
			{Column{Title: "RULE"}, func(d row) Span { return plain(d.Rule) }},
			{Column{Title: "OLD"}, func(d row) Span { return plain(d.Old) }},
			{Column{Title: "NEW"}, func(d row) Span { return plain(d.New) }},
		},
		item: func(d row) *differenceItem {
			return &differenceItem{identity: identify(d.Object), Rule: d.Rule, Old: d.Old, New: d.New}
		},
	}.show(in, comparison.Differences)
	sheet.Title = "Comparison of " + old.String()
	sheet.Headline = old.String() + " and its successors " + comparison.Headline() + "."
	var agree, differ *int
	if comparison.Unknown == "" {
		agree, differ = &comparison.Agree, &comparison.Differ
	} else {
		sheet.Headline = "Whether " + old.String() + " and its successors agree is unknown."
		sheet.Problems = []kube.Problem{{Source: "reports", Reason: comparison.Unknown, State: "partial"}}
	}
	if len(comparison.LeftBehind) > 0 {
		sheet.Caveats = []string{"these rules have no successor, and are not compared: " + words.List(comparison.LeftBehind, 20)}
	}
	sheet.Extra = map[string]json.RawMessage{
		"agree":      plan.Value(agree),
		"differ":     plan.Value(differ),
		"coverage":   plan.Value(coverage(comparison.Unknown)),
		"reason":     plan.Value(comparison.Unknown),
		"leftBehind": plan.Value(list(comparison.LeftBehind)),
	}
	return sheet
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
		lines = append(lines, Line{plain(d.Object.String()), muted(": rule " + d.Rule + " gives " + d.Old + ", and its successor " + d.New)})
	}
	if len(comparison.Differences) > mostShown {
		lines = append(lines, Line{muted("kytop policy compare lists them all.")})
	}
	return lines
}

func comparisonSpan(comparison kube.Comparison) Span {
	if comparison.Unknown != "" || comparison.Differ > 0 {
		return warn(comparison.Headline())
	}
	return good(comparison.Headline())
}
