package tui

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

func helpKey() binding {
	return binding{name: "help", keys: []string{"?"}, hint: "help", help: "list the keys, and why any is unavailable", run: plainly(openHelp)}
}

func openHelp(m *model) tea.Cmd {
	var here, elsewhere []views.Line
	for _, b := range m.keys {
		keys := views.Text(theme.Accent, fmt.Sprintf("%-15s", strings.Join(b.keys, " ")))
		if !b.appliesTo(m.page.pane) {
			elsewhere = append(elsewhere, keys.Then(theme.Muted, b.help+" ("+strings.Join(b.panes, ", ")+")"))
		} else if _, unfit, blocked := b.aim(m); unfit+blocked != "" {
			here = append(here, keys.Then(theme.Muted, b.help+" (unavailable: "+unfit+blocked+")"))
		} else {
			here = append(here, keys.Then(theme.Plain, b.help))
		}
	}
	here = append(here, views.Line{}, views.Text(theme.Strong, "More panes"))
	for _, pane := range views.Panes() {
		if !pane.Numbered {
			here = append(here, views.Text(theme.Accent, fmt.Sprintf("%-15s", ":"+pane.Name)).Then(theme.Plain, pane.Help))
		}
	}
	m.open(newPager("Keys", append(append(here, views.Line{}, views.Text(theme.Strong, "In other panes")), elsewhere...)))
	return nil
}

var notesKey = binding{
	name: "notes", keys: []string{"i"}, help: "show the pane's notes and every unreadable source in full",
	run: plainly(func(m *model) tea.Cmd {
		notes := m.page.sheet().AllNotes()
		if len(notes) == 0 {
			return m.say(theme.Muted, "This pane has no notes, and all its sources are live.")
		}
		m.open(newPager(m.page.sheet().Title+": notes", notes))
		return nil
	}),
}
