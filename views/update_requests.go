package views

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

var updateRequests = &Pane{
	Name: "updaterequests", title: "UpdateRequests", Global: true,
	Help:  "the work of generate and mutate-existing rules, by policy and state, and why it fails",
	Needs: kube.UpdateRequests | kube.Policies, Uses: kube.Controllers | kube.Config,
	build: buildUpdateRequests,
	legend: []meaning{
		{of: "Pending", is: "It waits for the background controller. A request that has failed returns to this state."},
		{of: "None", is: "No request is left. Kyverno deletes one when it is done, and also after its fifth failure."},
		{of: "New, Skip", is: "Kyverno does not process these, and they count towards its limit."},
		{of: "MISSING RIGHT", is: "What the background controller may not do. kytop rbac background prints the role."},
	},
}

type queueItem struct {
	Policy       string     `json:"policy"`
	State        string     `json:"state"`
	Count        int        `json:"count"`
	Retries      int        `json:"retries"`
	Oldest       *time.Time `json:"oldest"`
	LastError    string     `json:"lastError"`
	LastErrorAt  *time.Time `json:"lastErrorAt"`
	Trigger      string     `json:"trigger"`
	MissingRight string     `json:"missingRight"`
}

func missingRight(q *kube.Queue) string {
	var parts []string
	for _, lack := range q.Lacks {
		parts = append(parts, strings.Join(lack.Verbs, ", ")+" on "+lack.Resource.GroupResource())
	}
	return strings.Join(slices.Compact(parts), "; ")
}

func rightSpan(q *kube.Queue) Span {
	if q.Mended {
		return good("granted since")
	}
	return bad(missingRight(q))
}

func buildUpdateRequests(in Input) *Sheet {
	type row = *kube.Queue
	age := func(at time.Time) string {
		if at.IsZero() {
			return ""
		}
		return words.Span(in.Now.Sub(at))
	}
	trigger := func(q row) string { return strings.TrimSpace(q.Trigger.String()) }
	queues, total := in.Queues()
	sheet := table[row, queueItem]{
		columns: []column[row]{
			{Column{Title: "POLICY", Least: 16}, func(q row) Span { return plain(q.Key) }},
			{Column{Title: "STATE"}, func(q row) Span { return plain(q.State) }},
			{Column{Title: "COUNT", Right: true}, func(q row) Span { return number(q.Count) }},
			{Column{Title: "OLDEST", Right: true, Spare: 1}, func(q row) Span { return muted(age(q.Oldest.Created)) }},
			{Column{Title: "MISSING RIGHT", Least: 22, Prose: true}, rightSpan},
			{Column{Title: "LAST ERROR", Least: 24, Prose: true, Spare: 2}, func(q row) Span { return warn(q.Error) }},
		},
		fields: []field[row]{
			{name: "policy", value: func(q row) string { return q.Key }},
			{name: "state", whole: true, value: func(q row) string { return q.State }},
			{name: "message", prose: true, value: func(q row) string { return q.Error }},
		},
		id:      func(q row) uint64 { return idOf([2]string{q.Key, q.State}) },
		caption: func(q row) string { return q.Error },
		// The YAML of a request is not offered: it holds the object that triggered it, which may be a Secret.
		target: func(q row) Target { return Target{Policy: q.Policy, Copy: words.Join(": ", q.Key, q.Error)} },
		item: func(q row) *queueItem {
			return &queueItem{
				Policy: q.Key, State: q.State, Count: q.Count, Retries: q.Retries, Oldest: stamp(q.Oldest.Created),
				LastError: q.Error, LastErrorAt: stamp(q.ErrorAt), Trigger: trigger(q), MissingRight: missingRight(q),
			}
		},
		detail: func(q row) []Line {
			requests, fix, oldest, when := "none are left", "", "", ""
			if len(q.Lacks) > 0 {
				fix = "kytop rbac background prints the role. Then write the trigger again, or edit the policy."
			}
			if q.Count > 0 {
				requests = fmt.Sprintf("%d in the state %s", q.Count, q.State)
				oldest = fmt.Sprintf("%s, for %s; the most failures of one are %d", q.Oldest.Name, age(q.Oldest.Created), q.Retries)
			}
			if !q.ErrorAt.IsZero() {
				when = age(q.ErrorAt) + " ago"
			}
			return facts(
				fact("Policy", Span{q.Key, theme.Strong}),
				fact("Requests", plain(requests)),
				fact("Oldest", plain(oldest)),
				fact("Last error", warn(q.Error)),
				fact("Failed on", plain(words.Join(", ", trigger(q), when))),
				fact("Missing right", rightSpan(q)),
				fact("Fix", Span{fix, theme.Info}),
			)
		},
	}.sheet(in, queues)
	describeBacklog(in, sheet, queues, total)
	return sheet
}

func describeBacklog(in Input, sheet *Sheet, queues []*kube.Queue, total int) {
	sampled, limit := 0, in.Config.UpdateRequestThreshold()
	for _, queue := range queues {
		sampled += queue.Count
	}
	var known *int
	if total >= 0 && in.Live(kube.UpdateRequests) {
		known = &total
		sheet.Summary = Dotted(plain(words.Count(total, "request")), muted(fmt.Sprintf("Kyverno drops new ones from %d on", limit)))
	}
	sheet.Caveats = []string{"a mutate-existing rule that cannot load its target leaves no Event, only a line in the background controller's log"}
	if total != sampled {
		sheet.Caveats = append(sheet.Caveats, fmt.Sprintf("the counts are from a sample of the first %d requests", sampled))
	}
	if total >= limit {
		sheet.Notes = []Line{Text(theme.Bad, fmt.Sprintf("! There are %d, so Kyverno is dropping new requests.", total))}
	}
	sheet.Extra = map[string]json.RawMessage{"total": plan.Value(known), "sampled": plan.Value(sampled), "threshold": plan.Value(limit)}
	sheet.Empty = "No UpdateRequest is waiting, and no error of the last hour is on record."
}
