package views

import (
	"slices"
	"strings"

	"github.com/kytop/kytop/theme"
)

// The notes on a violation.
const (
	noteNew          = "new"
	noteStale        = "stale"
	noteOld          = "old"
	noteUnmutated    = "not mutated yet"
	noteNeverRefused = "never refused"
)

// neverRefused reports whether admission does not apply a result's policy to its object.
func neverRefused(in Input, f finding) bool {
	p := in.PolicyOf(f.Check)
	return (p != nil || strings.HasPrefix(strings.ToLower(f.Source), "kyverno")) && in.Unjudged(p, *f.Subject)
}

func findingNotes(in Input, f finding, stale bool) Span {
	var notes []string
	role := theme.Muted
	if f.New {
		notes, role = append(notes, noteNew), theme.Match
	}
	if stale {
		notes, role = append(notes, noteStale), theme.Warn
	}
	if f.Old {
		notes = append(notes, noteOld)
	}
	if unmutated(f) {
		notes = append(notes, noteUnmutated)
	} else if neverRefused(in, f) {
		notes = append(notes, noteNeverRefused)
	}
	return Span{strings.Join(notes, " "), role}
}

// asksForNotes holds for the field note, and for bare words that are a note's own. Working notes out for every row takes time.
func asksForNotes(filter string) bool {
	known := strings.Fields(strings.Join([]string{noteNew, noteStale, noteOld, noteUnmutated, noteNeverRefused}, " "))
	return slices.ContainsFunc(parseFilter(filter), func(t term) bool {
		isNote := func(value string) bool { return slices.Contains(known, strings.SplitN(value, " ", 2)[0]) }
		return t.field == "note" || t.field == "" && slices.ContainsFunc(t.values, isNote)
	})
}

func noteField(in Input) field[finding] {
	stale := in.Staleness(in.Now).Of
	return field[finding]{name: "note", prose: true, onlyByName: !asksForNotes(in.Filter), value: func(f finding) string {
		return findingNotes(in, f, stale(f.Result)).Text
	}}
}
