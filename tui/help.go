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

// openHelp leads with the pane's own keys and words. It leaves out the keys of other panes.
func openHelp(m *model) tea.Cmd {
	var own, shared []views.Line
	for _, b := range m.keys {
		switch {
		case !b.appliesTo(m.page.pane), b.moves:
		case b.panes != nil:
			own = append(own, helpLine(m, b))
		default:
			shared = append(shared, helpLine(m, b))
		}
	}
	legend := m.page.pane.Legend()
	m.open(newPager("Help: "+m.page.pane.Title(), slices.Concat(legend[:1],
		titled("Keys of this pane", own), titled("On this screen", legend[1:]), titled("Keys of every pane", append(shared, movingHelp(m)...)),
		[]views.Line{{}, views.Text(theme.Muted, "kytop keys lists every key, with those of the other panes.")})))
	return nil
}

func keysLabel(keys ...string) views.Line {
	return views.Text(theme.Accent, fmt.Sprintf("%-15s ", strings.Join(keys, " ")))
}

func helpLine(m *model, b binding) views.Line {
	if _, unfit, blocked := b.aim(m); unfit == "" && blocked != "" {
		return keysLabel(b.keys...).Then(theme.Muted, b.help+" (unavailable: "+blocked+")")
	}
	return keysLabel(b.keys...).Then(theme.Plain, b.help)
}

// movingHelp has a line for each way of moving, and not for each key.
func movingHelp(m *model) []views.Line {
	line := func(help string, actions ...string) views.Line {
		var keys []string
		for _, b := range m.keys {
			if slices.Contains(actions, b.name) {
				keys = append(keys, cmp.Or(arrows[b.keys[0]], b.keys[0]))
			}
		}
		return keysLabel(keys...).Then(theme.Plain, help)
	}
	lines := []views.Line{line("move by a row or a page", "up", "down", "page-up", "page-down"), line("go to the first or last row", "top", "bottom")}
	if onOverview(m) {
		lines = append(lines, line("focus another card", "previous-card", "next-card"))
	}
	if !m.onFleet() {
		lines = append(lines, line("open the next or previous pane; its number opens it too", "next-pane", "previous-pane"))
	}
	return lines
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
