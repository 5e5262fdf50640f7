package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

func helpKey() binding {
	return binding{
		name:       "help",
		overDetail: true,
		keys:       []string{"?"},
		hint:       "help",
		help:       "explain this pane's columns and values, and list the keys",
		run:        plainly(openHelp),
	}
}

func openHelp(m *model) tea.Cmd {
	var here, elsewhere []views.Line
	for _, b := range m.keys {
		keys := views.Text(theme.Accent, fmt.Sprintf("%-16s", strings.Join(b.keys, " ")))
		if !b.appliesTo(m.page.pane) {
			elsewhere = append(elsewhere, keys.Then(theme.Muted, b.help+" ("+cmp.Or(strings.Join(b.panes, ", "), "on one cluster")+")"))
		} else if _, unfit, blocked := b.aim(m); unfit != "" || blocked != "" {
			here = append(here, keys.Then(theme.Muted, b.help+" (unavailable: "+unfit+blocked+")"))
		} else {
			here = append(here, keys.Then(theme.Plain, b.help))
		}
	}
	here = append(here, views.Line{}, views.Text(theme.Strong, "More panes"))
	for _, pane := range views.Panes() {
		if !pane.Numbered {
			here = append(here, views.Text(theme.Accent, fmt.Sprintf("%-16s", ":"+pane.Name)).Then(theme.Plain, pane.Help))
		}
	}
	heading := func(text string) []views.Line { return []views.Line{{}, views.Text(theme.Strong, text)} }
	lines := slices.Concat(m.page.pane.Legend(), heading("Keys"), here, heading("In other panes"), elsewhere)
	m.open(newPager("Help: "+m.page.pane.Title(), lines))
	return nil
}

var notesKey = binding{
	name: "notes", keys: []string{"i"}, help: "show the pane's notes and every unreadable source in full",
	run: plainly(func(m *model) tea.Cmd {
		notes := m.page.sheet().AllNotes()
		if len(notes) == 0 {
			return m.notify(theme.Muted, "This pane has no notes, and all its sources are live.")
		}
		m.open(newPager(m.page.sheet().Title+": notes", notes))
		return nil
	}),
}
