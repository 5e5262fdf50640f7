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
	"github.com/kytop/kytop/kube/unstable"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

var denials = &Pane{
	Name: "denials", Help: "the requests that Kyverno has refused, newest first",
	Needs: kube.Denials, Uses: kube.Policies | kube.Controllers,
	build: buildDenials,
	legend: []meaning{
		{of: "A row", is: "One workload that one policy refused, with the Pods that it tried to create."},
		{of: "LAST", is: "How long ago it was last refused."},
		{of: "TIMES", is: "How many refused requests have an Event. Dry runs count too."},
		{of: "stuck", is: "The Deployment still cannot create its Pods."},
		{of: "maybe admitted", is: "The policy has changed or gone since, so the Event cannot be verified."},
	},
}

type denialItem struct {
	Time time.Time `json:"time"`
	identity
	Workload string `json:"workload"`
	Policy   string `json:"policy"`
	Rule     string `json:"rule"`
	Count    int    `json:"count"`
	Message  string `json:"message"`
	// Refused is "yes", or "unknown" with the Doubt.
	Refused string `json:"refused"`
	Doubt   string `json:"doubt"`
}

// refusals is a row: the latest denial, standing for itself or for all of its workload and policy.
type refusals struct {
	*report.Denial
	shown plan.Ref
	id    uint64
	times int
	first time.Time
	rules []string
	// doubt is empty as soon as one of the denials is sure.
	doubt string
}

func denialsIn(in Input) []*report.Denial {
	return slices.DeleteFunc(slices.Clone(in.Denials), func(d *report.Denial) bool {
		return in.Namespace != "" && d.Object.Home() != in.Namespace
	})
}

// rollUp keeps the order of the denials, which is newest first. Raw gives each a row of its own.
func rollUp(all []*report.Denial, raw bool) []*refusals {
	var rows []*refusals
	byID := map[uint64]*refusals{}
	for _, d := range all {
		shown, id := d.Workload, idOf([2]string{d.Workload.String(), d.Policy.String()})
		if raw {
			shown, id = d.Object, idOf([3]string{d.Event.UID, d.Policy.String(), d.Rule})
		}
		row := byID[id]
		if row == nil {
			row = &refusals{Denial: d, shown: shown, id: id, doubt: d.Doubt}
			byID[id], rows = row, append(rows, row)
		}
		row.times, row.first = row.times+d.Count, d.At
		if d.Rule != "" && !slices.Contains(row.rules, d.Rule) {
			row.rules = append(row.rules, d.Rule)
		}
		if d.Doubt == "" {
			row.doubt = ""
		}
	}
	return rows
}

func (r *refusals) message() string { return strings.TrimPrefix(r.Message, "validation error: ") }

func (r *refusals) item() *denialItem {
	refused := kube.Yes
	if r.doubt != "" {
		refused = kube.Unknown
	}
	return &denialItem{
		Time: r.At.Truncate(time.Second), identity: identify(r.shown), Workload: r.Workload.Kind + "/" + r.Workload.Name,
		Policy: r.Policy.Key(), Rule: r.Rule, Count: r.times, Message: r.Message, Refused: refused, Doubt: r.doubt,
	}
}

func (r *refusals) detail() []Line {
	var latest, since string
	if r.Object.String() != r.shown.String() {
		latest = r.Object.String()
	}
	if r.first != r.At {
		since = "since " + words.Stamp(r.first)
	}
	return facts(
		fact("Blocked", Span{r.shown.String(), theme.Strong}),
		fact("How often", plain(words.Join(" ", words.Count(r.times, "time"), since))),
		fact("Last", plain(words.Join(", ", words.Stamp(r.At), latest))),
		fact("By", plain(words.Join(", rule ", r.Policy.String(), strings.Join(r.rules, ", ")))),
		fact("Doubt", warn(r.doubt)),
		fact("Message", plain(r.Message)),
	)
}

func (r *refusals) note(in Input) Span {
	switch {
	case r.doubt != "":
		return warn("maybe admitted")
	case unstable.StillRefused(in.Snapshot, r.Denial, in.Now):
		return bad("stuck")
	}
	return Span{}
}

func denialTable(in Input) table[*refusals, denialItem] {
	type row = *refusals
	return table[row, denialItem]{
		columns: []column[row]{
			{Column{Title: "LAST", Right: true}, func(r row) Span { return plain(words.Span(in.Now.Sub(r.At))) }},
			{Column{Title: "TIMES", Right: true}, func(r row) Span { return number(r.times) }},
			{Column{Title: "KIND", Least: 10}, func(r row) Span { return muted(r.shown.Kind) }},
			{Column{Title: "OBJECT", Least: 22}, func(r row) Span { return plain(r.shown.Key()) }},
			{Column{Title: "POLICY", Least: 16}, func(r row) Span { return plain(r.Policy.Key()) }},
			{Column{Title: "NOTE"}, func(r row) Span { return r.note(in) }},
			{Column{Title: "RULE", Least: 12, Spare: 2}, func(r row) Span { return muted(strings.Join(r.rules, ", ")) }},
			{Column{Title: "MESSAGE", Least: 24, Prose: true, Spare: 3}, func(r row) Span { return muted(r.message()) }},
		},
		fields: append(objectFields(func(r row) *plan.Ref { return &r.shown }),
			field[row]{name: "policy", value: func(r row) string { return r.Policy.Key() }},
			field[row]{name: "message", prose: true, value: row.message}),
		id:      func(r row) uint64 { return r.id },
		caption: row.message,
		item:    row.item,
		detail:  row.detail,
		target: func(r row) Target {
			target := Target{Object: r.Event, Denial: r.Denial, Copy: r.shown.String() + ": " + r.Message}
			if i := slices.IndexFunc(in.Policies, func(p *policy.Policy) bool { return p.String() == r.Policy.String() }); i >= 0 {
				target.Policy = in.Policies[i]
			}
			return target
		},
	}
}

const noDenials = "No denial is on record. Events last about an hour."

var denialsCard = card(denials, func(in Input) *Sheet {
	t := denialTable(in)
	t.columns[0].cell = func(r *refusals) Span { return plain(words.Span(in.Now.Sub(r.At)) + " ago") }
	t.columns[1].cell = func(r *refusals) Span { return plain(words.Count(r.times, "time")) }
	t.columns[1].Right = false
	sheet := t.sheet(in, rollUp(denialsIn(in), false))
	sheet.Empty = noDenials
	return sheet
})

func buildDenials(in Input) *Sheet {
	sheet := denialTable(in).sheet(in, rollUp(denialsIn(in), in.Raw))
	sheet.Empty = noDenials
	sheet.Caveats = []string{"native policies, and the errors of a ClusterPolicy's mutate rule, leave an Event only when they refuse a controller"}
	if strings.Contains(in.Install.Controller(admission.Admission).Flag("omitEvents", ""), "PolicyViolation") {
		sheet.Caveats = []string{"Kyverno runs with --omitEvents=PolicyViolation, so only the denials that a controller met are listed"}
	}
	sheet.Caveats = append(sheet.Caveats, unstable.DenialCaveats(in.Snapshot)...)
	return sheet
}
