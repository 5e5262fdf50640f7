package views

import (
	"encoding/json"
	"slices"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/unstable"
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
	File    string            `json:"file,omitempty"`
}

// Conversion lists each rule with what it has become.
func Conversion(in Input, conversion kube.Conversion) *Sheet {
	return ConversionOfFiles(in, unstable.Converted{Conversion: conversion})
}

// ConversionOfFiles is Conversion with the file of each rule, where that is known.
func ConversionOfFiles(in Input, conversion unstable.Converted) *Sheet {
	type row struct {
		kube.ConvertedRule
		file string
	}
	var rows []row
	for i, item := range conversion.Items {
		rows = append(rows, row{ConvertedRule: item, file: conversion.FileOf(i)})
	}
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
			{Column{Title: "FILE", Wide: true}, func(r row) Span { return orDash(r.file) }},
			{Column{Title: "REASON"}, func(r row) Span { return plain(words.Join(" ", append([]string{r.Reason}, r.Notes...)...)) }},
		},
		item: func(r row) *convertedItem {
			item := &convertedItem{
				Kind: r.Source.Kind, Policy: r.Source.Key(), Rule: r.Rule, Status: string(r.Status), Reason: r.Reason,
				Notes: list(r.Notes), Objects: []json.RawMessage{}, File: r.file,
			}
			for _, object := range r.Objects {
				item.Objects = append(item.Objects, object.Manifest)
			}
			return item
		},
	}.show(in, rows)
	sheet.Problems = conversion.Problems
	sheet.Title, sheet.Headline, sheet.Caveats = "Conversion", conversion.Summary(), slices.Concat(conversion.LeftOut, conversion.Notes)
	return sheet
}

// Rewriting is ConversionOfFiles, with the files that change and what needs a person.
func Rewriting(in Input, result unstable.Rewritten) *Sheet {
	changed := []string{}
	for _, change := range result.Changes {
		changed = append(changed, change.After.Path)
	}
	sheet := ConversionOfFiles(in, result.Converted)
	sheet.Extra = map[string]json.RawMessage{"changed": plan.Value(changed), "todo": plan.Value(list(result.Tasks))}
	return sheet
}
