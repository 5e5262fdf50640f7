package views

import (
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

var denials = &Pane{
	Name: "denials", Help: "requests that Kyverno blocked recently, newest first",
	Needs: kube.Denials, Uses: kube.Policies | kube.Controllers,
	build: buildDenials,
	legend: []meaning{
		{of: "TIMES", is: "How often Kyverno counted the same refusal."},
		{of: "maybe admitted", is: "The policy has changed or gone since, so the Event cannot be verified."},
	},
}

type denialItem struct {
	Time time.Time `json:"time"`
	identity
	Policy  string `json:"policy"`
	Rule    string `json:"rule"`
	Count   int    `json:"count"`
	Message string `json:"message"`
	// Refused is "yes", or "unknown" with the Doubt.
	Refused string `json:"refused"`
	Doubt   string `json:"doubt"`
}

func denialsIn(in Input) []*report.Denial {
	return slices.DeleteFunc(slices.Clone(in.Denials), func(d *report.Denial) bool {
		return in.Namespace != "" && d.Object.Home() != in.Namespace
	})
}

func buildDenials(in Input) *Sheet {
	type row = *report.Denial
	message := func(d row) string { return strings.TrimPrefix(d.Message, "validation error: ") }
	sheet := table[row, denialItem]{
		columns: []column[row]{
			{Column{Title: "AGO", Right: true}, func(d row) Span { return plain(words.Span(in.Now.Sub(d.At))) }},
			{Column{Title: "KIND", Least: 10}, func(d row) Span { return muted(d.Object.Kind) }},
			{Column{Title: "OBJECT", Least: 22}, func(d row) Span { return plain(d.Object.Key()) }},
			{Column{Title: "POLICY", Least: 16}, func(d row) Span { return plain(d.Policy.Key()) }},
			{Column{Title: "NOTE"}, doubtSpan},
			{Column{Title: "RULE", Least: 12, Spare: 2}, func(d row) Span { return muted(d.Rule) }},
			{Column{Title: "TIMES", Right: true, Spare: 1}, func(d row) Span { return number(d.Count) }},
			{Column{Title: "MESSAGE", Least: 24, Prose: true, Spare: 3}, func(d row) Span { return muted(message(d)) }},
		},
		fields: append(objectFields(func(d row) *plan.Ref { return &d.Object }),
			field[row]{name: "policy", value: func(d row) string { return d.Policy.Key() }},
			field[row]{name: "message", prose: true, value: message}),
		id:      func(d row) uint64 { return idOf(d.Event.UID) },
		caption: message,
		item: func(d row) *denialItem {
			refused := kube.Yes
			if d.Doubt != "" {
				refused = kube.Unknown
			}
			return &denialItem{
				Time: d.At.Truncate(time.Second), identity: identify(d.Object), Policy: d.Policy.Key(), Rule: d.Rule,
				Count: d.Count, Message: d.Message, Refused: refused, Doubt: d.Doubt,
			}
		},
		detail: func(d row) []Line {
			return facts(
				fact("Blocked", Span{d.Object.String(), theme.Strong}),
				fact("When", plain(words.Stamp(d.At)+", "+words.Count(d.Count, "time"))),
				fact("By", plain(words.Join(", rule ", d.Policy.String(), d.Rule))),
				fact("Doubt", warn(d.Doubt)),
				fact("Message", plain(d.Message)),
			)
		},
		target: func(d row) Target {
			target := Target{Object: d.Event, Copy: d.Object.String() + ": " + d.Message}
			if i := slices.IndexFunc(in.Policies, func(p *policy.Policy) bool { return p.String() == d.Policy.String() }); i >= 0 {
				target.Policy = in.Policies[i]
			}
			return target
		},
	}.sheet(in, denialsIn(in))
	sheet.Empty = "No denial is on record. Events last about an hour."
	sheet.Caveats = []string{"denials by native policies leave no Event, nor do the errors of a ClusterPolicy's mutate rule"}
	if strings.Contains(in.Install.Controller(admission.Admission).Flag("omitEvents", ""), "PolicyViolation") {
		sheet.Caveats = []string{"Kyverno runs with --omitEvents=PolicyViolation, so denials leave no trace"}
	}
	return sheet
}

func doubtSpan(d *report.Denial) Span {
	if d.Doubt != "" {
		return warn("maybe admitted")
	}
	return Span{}
}
