package views

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/unstable"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

type affectedItem struct {
	Change     unstable.Shift `json:"change"`
	Policy     string         `json:"policy"`
	PolicyKind string         `json:"policyKind"`
	impactItem
	Mode   policy.Mode      `json:"mode"`
	Fields []unstable.Field `json:"fields"`
}

type prospectItem struct {
	Policy     string `json:"policy"`
	PolicyKind string `json:"policyKind"`
	// Replaces is the installed policy that it was compared with, or empty.
	Replaces string          `json:"replaces"`
	Summary  string          `json:"summary"`
	New      int             `json:"new"`
	Fixed    int             `json:"fixed"`
	Same     int             `json:"same"`
	Coverage string          `json:"coverage"`
	Reason   string          `json:"reason"`
	Rules    []coverageItem  `json:"rules"`
	LeftOut  json.RawMessage `json:"leftOut"`
}

// affected is a row of an outlook.
type affected struct {
	*unstable.Affected
	policy *policy.Policy
}

const (
	// fieldsInACell is how many fields a table names.
	fieldsInACell = 3
	// mostPosted keeps a comment on a pull request within the 65,536 characters that GitHub takes.
	mostPosted = 100
)

// Outlook lists the workloads that fail some files' policies, or those that they would replace. For a post it has only what changes.
func Outlook(in Input, outlook kube.Outlook, forPost bool) *Sheet {
	var rows []affected
	for _, prospect := range outlook.Prospects {
		for i, each := range prospect.Affected {
			if !forPost || each.Shift != unstable.StillFails || each.StartsToRefuse {
				rows = append(rows, affected{Affected: &prospect.Affected[i], policy: prospect.Policy})
			}
		}
	}
	var notes []Line
	if forPost && len(rows) > mostPosted {
		// What would newly fail matters most, whichever policy it is.
		slices.SortStableFunc(rows, func(a, b affected) int { return cmp.Compare(a.rank(), b.rank()) })
		notes = []Line{Text(theme.Muted, "The table leaves out "+words.Count(len(rows)-mostPosted, "more row")+". -o json has them all.")}
		rows = rows[:mostPosted]
	}
	sheet := affectedTable.show(in, rows)
	sheet.Title, sheet.Notes, sheet.Problems, sheet.Caveats = "Impact of the policies", notes, outlook.Problems, outlook.Caveats
	summarize(sheet, outlook.Prospects)
	return sheet
}

func (a affected) rank() int {
	if a.Shift == unstable.Fixed {
		return 1
	}
	return 0
}

var affectedTable = table[affected, affectedItem]{
	columns: []column[affected]{
		{Column{Title: "CHANGE"}, func(a affected) Span { return plain(string(a.Shift)) }},
		{Column{Title: "POLICY"}, func(a affected) Span { return plain(words.Join(" / ", a.policy.Key(), a.Rule)) }},
		{Column{Title: "NAMESPACE"}, func(a affected) Span { return orDash(a.Workload.Namespace) }},
		{Column{Title: "WORKLOAD"}, func(a affected) Span { return plain(a.Workload.Kind + " " + a.Workload.Name) }},
		{Column{Title: "MODE"}, func(a affected) Span { return modeSpan(a.Mode) }},
		{Column{Title: "EFFECT", Wide: true}, func(a affected) Span { return plain(string(a.Effect)) }},
		{Column{Title: "FIELDS"}, func(a affected) Span {
			return plain(cmp.Or(unstable.FieldSentence(a.Fields, fieldsInACell), a.Message))
		}},
	},
	item: func(a affected) *affectedItem {
		return &affectedItem{
			Change: a.Shift, Policy: a.policy.Key(), PolicyKind: a.policy.Kind, Mode: a.Mode, Fields: list(a.Fields),
			impactItem: impactItem{identity: identify(*a.Workload), Rule: a.Rule, Message: a.Message, Effect: a.Effect},
		}
	},
}

func summarize(sheet *Sheet, prospects []unstable.Prospect) {
	var headlines []string
	var unknown string
	items := []prospectItem{}
	for _, p := range prospects {
		headlines = append(headlines, p.Headline())
		if p.Unknown != "" {
			unknown = cmp.Or(unknown, p.Policy.Key()+": "+p.Unknown)
		}
		if apart := p.LeftOut.String(); apart != "" {
			sheet.Notes = append(sheet.Notes, Text(theme.Muted, "Not counted for "+p.Policy.Key()+": "+apart+"."))
		}
		item := prospectItem{
			Policy: p.Policy.Key(), PolicyKind: p.Policy.Kind, Summary: p.Headline(),
			New: p.Count(unstable.NewlyFails), Fixed: p.Count(unstable.Fixed), Same: p.Count(unstable.StillFails),
			Coverage: coverage(p.Unknown), Reason: p.Unknown, Rules: coverageItems(p.Rules), LeftOut: plan.Value(p.LeftOut),
		}
		if p.Replaces != nil {
			item.Replaces = p.Replaces.String()
		}
		items = append(items, item)
	}
	sheet.Headline = cmp.Or(strings.Join(headlines, "\n"), "The exceptions name no policy that is installed or in the files.")
	sheet.Extra = map[string]json.RawMessage{"coverage": plan.Value(coverage(unknown)), "reason": plan.Value(unknown), "policies": plan.Value(items)}
}
