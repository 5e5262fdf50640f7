package views

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kytop/kytop/theme"
)

type groupItem struct {
	Group    string `json:"group"`
	Severity string `json:"severity"`
	Policy   string `json:"policy"`
	Source   string `json:"source"`
	identity
	Workloads int     `json:"workloads"`
	Count     int     `json:"count"`
	Fail      int     `json:"fail"`
	Warn      int     `json:"warn"`
	Error     int     `json:"error"`
	Pass      int     `json:"pass"`
	PassRate  float64 `json:"passRate"`
}

func (g *group) passRate() float64 { return float64(g.Pass) / float64(max(g.judged, 1)) }

func (g *group) item(by string) *groupItem {
	item := &groupItem{
		Group: g.key.label(by), Severity: g.severity, Workloads: g.workloads,
		Count: g.Violations(), Fail: g.Fail, Warn: g.Warn, Error: g.Error, Pass: g.Pass, PassRate: g.passRate(),
	}
	switch by {
	case "policy":
		item.Policy, item.Source = g.key[0], g.key[1]
	case "namespace":
		item.Namespace = g.key[0]
	case "workload":
		item.identity = identify(*g.first.Workload)
	}
	return item
}

func groupTable(in Input, groups []*group) table[*group, groupItem] {
	most := 1
	for _, g := range groups {
		most = max(most, g.size(in.By))
	}
	counted := "WORKLOADS"
	if in.By == "workload" {
		counted = "VIOLATIONS"
	}
	target := func(g *group) Target {
		target := Target{Drill: new(in.Drill(in.By, g.key[:]...)), Copy: g.key.label(in.By)}
		switch in.By {
		case "policy":
			target.Policy = in.PolicyOf(g.first.Check)
			if target.Policy != nil {
				target.Object = target.Policy.Ref
			}
		case "workload":
			target.Object = *g.first.Workload
		}
		return target
	}
	return table[*group, groupItem]{
		columns: []column[*group]{
			{Column{Title: "WORST"}, func(g *group) Span { return severitySpan(g.severity) }},
			{Column{Title: strings.ToUpper(strings.TrimPrefix(in.By, labelPrefix)), Least: 20}, func(g *group) Span { return plain(g.key.label(in.By)) }},
			{Column{Title: "MODE"}, func(g *group) Span {
				if p := in.PolicyOf(g.first.Check); p != nil && in.By == "policy" {
					return modeOrJob(p)
				}
				return Span{}
			}},
			{Column{Drawn: true, Spare: 2}, func(g *group) Span {
				return Span{Bar(float64(g.size(in.By))/float64(most), 10), cmp.Or(severitySpan(g.severity).Role, theme.Muted)}
			}},
			{Column{Title: counted, Right: true}, func(g *group) Span { return number(g.size(in.By)) }},
			// The rate is rounded down, so that a group with a violation never reads 100%.
			{Column{Title: "PASS", Right: true, Spare: 3}, func(g *group) Span {
				return muted(fmt.Sprintf("%d%%", int(100*g.passRate())))
			}},
		},
		fields: groupFields(in),
		id:     func(g *group) uint64 { return g.id },
		item:   func(g *group) *groupItem { return g.item(in.By) },
		detail: func(g *group) []Line { return facts(fact(in.By, plain(g.key.label(in.By)))) },
		target: target,
	}
}
