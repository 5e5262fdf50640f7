package views

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

var cleanup = &Pane{
	Name: "cleanup", Help: "objects with a TTL and cleanup policies, and whether Kyverno will really delete", Numbered: true,
	Needs: kube.TTLs | kube.Cleaners, Uses: kube.Namespaces | kube.Candidates | kube.Proof,
	build: func(in Input) *Sheet {
		sheet := buildCleanup(in, cleaners(in))
		if sheet.Total > 0 {
			sheet.Notes = timeline(in)
		}
		return sheet
	},
	legend: append(slices.Clone(deletionLegend),
		meaning{of: "3 objects", is: "How many objects the policy's next run selects for deletion. Open the row to list them."},
		meaning{of: "paused", is: "The policy keeps its schedule and deletes nothing until it is resumed."},
		meaning{of: "Next hour", is: "What goes if the objects stay as they are, without what goes with each."}),
}

var ttls = &Pane{
	Name: "ttl", title: "Cleanup by TTL", Help: "Cleanup without its policies: only the objects with a TTL",
	Needs: kube.TTLs, Uses: kube.Namespaces | kube.Proof,
	build:  func(in Input) *Sheet { return buildCleanup(in, nil) },
	legend: deletionLegend,
}

var deletionLegend = []meaning{
	{of: "LEFT", is: "The time until the TTL runs out or the policy runs, on the server's clock."},
	{of: "invalid", is: "Kyverno cannot parse the label, and ignores it."},
	{of: "WILL DELETE", is: "Whether Kyverno will really delete it, with the reason in a word."},
	{of: "RBAC", is: "The cleanup controller has no right to delete this kind."},
	{of: "late", is: "It may delete it, and has not done so yet."},
	{of: "blocked", is: "A webhook that cannot be called stops the delete."},
	{of: "misleading", is: "Kyverno reads the value differently from how it looks."},
}

// cleanupCard leaves out the cleanup policies, whose previews are costly.
var cleanupCard = card(&Pane{Name: cleanup.Name, Help: cleanup.Help, Needs: ttls.Needs, Uses: ttls.Uses}, buildCleanupCard)

// deletion is a row of the cleanup pane: something that leads to a delete.
type deletion interface {
	ref() *plan.Ref
	// due is the zero time if nothing is.
	due(Input) time.Time
	left(Input) Span
	// spent is how much of its time has passed, from 0 to 1.
	spent(Input) float64
	item(Input) *deletionItem
	fate(Input) kube.Fate
	// outcome is the fate in a few words.
	outcome(Input) Span
	value() string
	state(Input) string
	detail(Input) []Line
	target() Target
}

type deletionItem struct {
	Type string `json:"type"`
	identity
	Value      string     `json:"value"`
	ExpiresAt  *time.Time `json:"expiresAt"`
	State      string     `json:"state"`
	WillDelete string     `json:"willDelete"`
	Reason     string     `json:"reason"`
	Misleading string     `json:"misleading"`
	Schedule   string     `json:"schedule"`
	Matches    []string   `json:"matches"`
	Candidates string     `json:"candidates"`
	LastRun    *time.Time `json:"lastRun"`
	NextRun    *time.Time `json:"nextRun"`
}

func fateSpan(fate kube.Fate, text string) Span {
	roles := map[string]theme.Role{kube.Yes: theme.Muted, kube.No: theme.Bad}
	return Span{text, cmp.Or(roles[fate.WillDelete], theme.Warn)}
}

func deletionTable(in Input) table[deletion, deletionItem] {
	return table[deletion, deletionItem]{
		fields: append(objectFields(deletion.ref),
			field[deletion]{name: "state", whole: true, value: func(d deletion) string { return d.state(in) }},
			field[deletion]{name: "ttl", value: deletion.value}),
		id:     func(d deletion) uint64 { return idOf([2]string{d.ref().UID, yesNo(d.target().TTL != nil)}) },
		item:   func(d deletion) *deletionItem { return d.item(in) },
		detail: func(d deletion) []Line { return d.detail(in) },
		target: deletion.target,
		caption: func(d deletion) string {
			if due := d.due(in); !due.IsZero() {
				return words.Join("; ", words.Stamp(due), d.fate(in).Reason)
			}
			return d.fate(in).Reason
		},
	}
}

func lifeBar(in Input, d deletion) Span {
	if due := d.due(in); due.IsZero() || in.Now.After(due) {
		return Span{}
	}
	return Span{Bar(1-d.spent(in), 8), cmp.Or(d.left(in).Role, theme.Info)}
}

func buildCleanup(in Input, policies []deletion) *Sheet {
	t := deletionTable(in)
	t.columns = []column[deletion]{
		{Column{Title: "LEFT", Right: true}, func(d deletion) Span { return d.left(in) }},
		{Column{Drawn: true, Spare: 4}, func(d deletion) Span { return lifeBar(in, d) }},
		{Column{Title: "KIND", Least: 13}, func(d deletion) Span { return muted(d.ref().Kind) }},
		{Column{Title: "OBJECT", Least: 28}, func(d deletion) Span { return plain(d.ref().Key()) }},
		{Column{Title: "TTL", Least: 12, Spare: 3}, func(d deletion) Span { return muted(d.value()) }},
		{Column{Title: "DUE (UTC)", Spare: 2}, func(d deletion) Span {
			if due := d.due(in); !due.IsZero() {
				return muted(strings.TrimSuffix(words.Stamp(due), " UTC"))
			}
			return muted("-")
		}},
		{Column{Title: "WILL DELETE", Least: 15, Prose: true}, func(d deletion) Span { return d.outcome(in) }},
		{Column{Title: "WHY", Least: 24, Prose: true, Spare: 5}, func(d deletion) Span { return muted(d.fate(in).Reason) }},
	}
	kept := keepTTLs(in)
	rows := slices.Clip(kept.rows)
	for _, policy := range policies {
		// A policy takes its place among the countdowns, after the pinned Namespace.
		due := policy.due(in)
		at := slices.IndexFunc(rows, func(d deletion) bool {
			pinned := in.Namespace != "" && d.ref().IsNamespace()
			later := d.due(in).IsZero() || !due.IsZero() && d.due(in).After(due)
			return later && !pinned
		})
		if at < 0 {
			at = len(rows)
		}
		rows = slices.Insert(rows, at, policy)
	}
	sheet := t.sheet(in, rows)
	sheet.Summary, sheet.kept.ttls = kept.summary(in.Now), kept
	sheet.Empty = "Nothing has the label " + ttl.Label + ". Give an object one with: kytop ttl set KIND/NAME 2h"
	return sheet
}

func briefFate(fate kube.Fate) Span {
	if fate.Brief == "" || fate.Brief == fate.WillDelete {
		return fateSpan(fate, fate.WillDelete)
	}
	// "no: no RBAC" would stutter.
	span := fateSpan(fate, fate.WillDelete+": "+strings.TrimPrefix(fate.Brief, "no "))
	if fate.WillDelete == kube.Yes {
		span.Role = theme.Warn
	}
	return span
}

func buildCleanupCard(in Input) *Sheet {
	t := deletionTable(in)
	t.columns = []column[deletion]{
		{Column{Right: true}, func(d deletion) Span { return d.left(in) }},
		{Column{Least: 9}, func(d deletion) Span { return muted(d.ref().Kind) }},
		{Column{Least: 20}, func(d deletion) Span { return plain(d.ref().Key()) }},
		{Column{Spare: 1}, func(d deletion) Span { return lifeBar(in, d) }},
		{Column{Least: 8, Prose: true}, func(d deletion) Span { return Span{d.fate(in).Brief, briefFate(d.fate(in)).Role} }},
		{Column{Spare: 2, Least: 44, Prose: true}, func(d deletion) Span { return muted(d.fate(in).Reason) }},
	}
	kept := keepTTLs(in)
	sheet := t.sheet(in, kept.rows)
	sheet.Empty, sheet.kept.ttls = "Nothing has a TTL.", kept
	if summary := kept.summary(in.Now); len(summary) > 0 {
		sheet.Summary = append(Text(theme.Muted, "TTLs: "), summary...)
	}
	return sheet
}
