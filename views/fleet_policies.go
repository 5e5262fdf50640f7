package views

import (
	"slices"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/fleet"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/theme"
)

type spreadItem struct {
	identity
	Summary   string                   `json:"summary"`
	Modes     map[policy.Mode][]string `json:"modes"`
	Missing   []string                 `json:"missing"`
	Unknown   []string                 `json:"unknown"`
	Different []variantItem            `json:"different"`
}

type variantItem struct {
	Contexts []string `json:"contexts"`
	Diff     string   `json:"diff"`
}

func describeSpread(s fleet.Spread) *spreadItem {
	item := &spreadItem{
		identity: identify(s.Policy), Summary: s.Summary(), Modes: map[policy.Mode][]string{},
		Missing: list(s.Missing), Unknown: list(s.Unknown), Different: []variantItem{},
	}
	for _, each := range s.Modes {
		item.Modes[each.Mode] = each.Contexts
	}
	for _, variant := range s.Variants[1:] {
		item.Different = append(item.Different, variantItem{Contexts: variant.Contexts, Diff: s.Diff(variant)})
	}
	return item
}

func buildSpreads(in Input) *Sheet {
	type row = fleet.Spread
	rows := fleet.Spreads(in.clusters())
	sheet := table[row, spreadItem]{
		columns: []column[row]{
			{Column{Title: "POLICY", Least: 20}, func(s row) Span { return plain(s.Policy.Key()) }},
			{Column{Title: "KIND", Least: 16, Spare: 1}, func(s row) Span { return muted(s.Policy.Kind) }},
			{Column{Title: "WHERE", Least: 48, Prose: true}, func(s row) Span {
				if s.Alike() {
					return muted(s.Summary())
				}
				return warn(s.Summary())
			}},
		},
		fields: append(objectFields(func(s row) *plan.Ref { return &s.Policy }),
			field[row]{name: "where", prose: true, value: row.Summary}),
		id:      func(s row) uint64 { return idOf(s.Policy.String()) },
		item:    describeSpread,
		detail:  spreadDetail,
		target:  func(s row) Target { return Target{Copy: s.Policy.Key()} },
		caption: row.Summary,
	}.sheet(in, rows)
	unlike := len(slices.DeleteFunc(slices.Clone(rows), row.Alike))
	sheet.Title, sheet.Empty = "Policy by cluster", "No cluster that has answered has an admission policy."
	sheet.Summary = Dotted(counted(unlike, "not alike everywhere", theme.Warn), counted(len(rows)-unlike, "alike", theme.Muted))
	for _, r := range in.clusters() {
		if in.Printed && !r.HasAllPolicies() {
			sheet.Problems = append(sheet.Problems, kube.Problem{Source: r.Context, Reason: "its policies are not all known: " + noteOf(r), State: sourceFailed})
		}
	}
	return sheet
}

func spreadDetail(s fleet.Spread) []Line {
	lines := []Line{fact(s.Policy.Kind, Span{s.Policy.Key(), theme.Strong})}
	for _, each := range s.Modes {
		lines = append(lines, fact(strings.Replace(string(each.Mode), string(policy.None), "Present", 1), plain(strings.Join(each.Contexts, ", "))))
	}
	lines = facts(append(lines,
		fact("Missing", warn(strings.Join(s.Missing, ", "))),
		fact("Unknown", muted(strings.Join(s.Unknown, ", "))))...)
	roles := map[byte]theme.Role{'+': theme.Good, '-': theme.Bad, '@': theme.Muted}
	for _, variant := range s.Variants[1:] {
		lines = append(lines, heading("Different in "+strings.Join(variant.Contexts, ", "))...)
		for line := range strings.Lines(s.Diff(variant)) {
			lines = append(lines, Text(roles[line[0]], strings.TrimSuffix(line, "\n")))
		}
	}
	return lines
}
