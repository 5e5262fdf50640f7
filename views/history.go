package views

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

var history = &Pane{
	Name: "history", Help: "the changes that kytop has made, newest first", Needs: kube.History, build: buildHistory,
	legend: []meaning{
		{of: "done", is: "The server applied the step. Undone means that it was reversed later."},
		{of: "pending", is: "There was no answer, so it may have been applied. Unknown means the same."},
		{of: "needless", is: "Nothing was sent, as someone had done it already or it had to stay."},
		{of: "conflict", is: "The object had changed, so it was left alone."},
		{of: "altered", is: "The server stored something other than what was sent."},
	},
}

type recordItem struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Context string    `json:"context"`
	Server  string    `json:"server"`
	Cluster string    `json:"cluster"`
	User    string    `json:"user"`
	Title   string    `json:"title"`
	Verb    plan.Verb `json:"verb"`
	identity
	// Before and After map JSON pointers to values. The empty pointer is the whole object.
	Before  map[string]json.RawMessage `json:"before"`
	After   map[string]json.RawMessage `json:"after"`
	Outcome plan.Status                `json:"outcome"`
	Detail  string                     `json:"detail"`
	Command string                     `json:"command"`
	Undoes  string                     `json:"undoes"`
	Undone  bool                       `json:"undone"`
}

func describeRecord(r *kube.Record) *recordItem {
	item := &recordItem{
		ID:       r.ID,
		Time:     r.Time.Truncate(time.Second),
		Context:  r.Context,
		Server:   r.Server,
		Cluster:  r.Cluster,
		User:     r.User,
		Title:    r.Title,
		Verb:     r.Step.Verb,
		identity: identify(r.Step.Object),
		Before:   map[string]json.RawMessage{},
		After:    map[string]json.RawMessage{},
		Outcome:  r.Outcome,
		Detail:   r.Detail,
		Command:  r.Command,
		Undoes:   r.Undoes,
		Undone:   r.Undone,
	}
	for _, change := range r.Step.Changes {
		item.Before[change.Path], item.After[change.Path] = change.Before, change.After
	}
	switch {
	case r.Step.Verb == plan.Create:
		item.After[""] = r.Step.Manifest
	case r.Step.Manifest != nil:
		item.Before[""] = r.Step.Manifest
	}
	return item
}

func outcomeSpan(r *kube.Record) Span {
	switch {
	case r.Undone:
		return muted("undone")
	case plan.Outcome{Status: r.Outcome}.OK():
		return good(string(r.Outcome))
	}
	return bad(string(r.Outcome))
}

func buildHistory(in Input) *Sheet {
	type row = *kube.Record
	var rows []row
	for i := range in.History {
		r := &in.History[i]
		if (in.Namespace == "" || r.Step.Object.Home() == in.Namespace) && (in.Cluster.ID == "" || r.Cluster == in.Cluster.ID) {
			rows = append(rows, r)
		}
	}
	what := func(r row) string {
		if r.Undoes != "" {
			return "undo: " + r.Step.Summary
		}
		return r.Step.Summary
	}
	sheet := table[row, recordItem]{
		columns: []column[row]{
			{Column{Title: "ID", Spare: 2}, func(r row) Span { return muted(r.ID) }},
			{Column{Title: "TIME (UTC)", Spare: 1}, func(r row) Span { return muted(r.Time.UTC().Format(time.DateTime)) }},
			{Column{Title: "CONTEXT", Least: 10, Spare: 4}, func(r row) Span { return muted(r.Context) }},
			{Column{Title: "USER", Least: 10, Spare: 3}, func(r row) Span { return muted(r.User) }},
			{Column{Title: "OBJECT", Least: 24}, func(r row) Span { return plain(r.Step.Object.String()) }},
			{Column{Title: "OUTCOME"}, outcomeSpan},
			{Column{Title: "CHANGE", Least: 18, Prose: true}, func(r row) Span { return plain(what(r)) }},
			{Column{Title: "COMMAND", Wide: true, Least: 60, Prose: true, Spare: 5}, func(r row) Span { return muted(r.Command) }},
		},
		fields: append(objectFields(func(r row) *plan.Ref { return &r.Step.Object }),
			field[row]{name: "context", whole: true, value: func(r row) string { return r.Context }},
			field[row]{name: "outcome", whole: true, value: func(r row) string { return outcomeSpan(r).Text }}),
		id:      func(r row) uint64 { return idOf(r.ID) + uint64(r.Index) },
		item:    describeRecord,
		caption: what,
		target:  func(r row) Target { return Target{Object: r.Step.Object, Change: r.ID, Copy: r.Command} },
		detail: func(r row) []Line {
			return slices.Concat(facts(
				fact("Change", Span{r.Title, theme.Strong}),
				fact("Id", plain(r.ID)),
				fact("When", plain(words.Stamp(r.Time))),
				fact("Who", plain(r.User+" on "+r.Context+", "+r.Server)),
				fact("Outcome", Span{words.Join(": ", outcomeSpan(r).Text, r.Detail), outcomeSpan(r).Role}),
				fact("Command", plain(r.Command)),
			), heading(r.Step.Object.String()+"  "+what(r)), diffLines(r.Step))
		},
	}.sheet(in, rows)
	sheet.Empty = "kytop has changed nothing here."
	if in.TornJournal != "" {
		sheet.Caveats = []string{in.TornJournal}
	}
	return sheet
}
