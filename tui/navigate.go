package tui

import (
	"math"
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/views"
)

// plainly adapts an action that needs no row.
func plainly(run func(*model) tea.Cmd) func(*model, views.Target) tea.Cmd {
	return func(m *model, _ views.Target) tea.Cmd { return run(m) }
}

func onOverview(m *model) bool { return len(m.page.sheets) > 1 }

func needsRow(m *model, _ views.Target) string {
	if m.page.sheet().Len == 0 {
		return "there is no row"
	}
	return ""
}

func (m *model) move(by int) tea.Cmd {
	m.page.cursor().MoveTo(m.page.sheet(), m.page.cursor().Row+by)
	return nil
}

// distance is how many rows a movement action goes, given the height of a page.
func distance(action string, page int) (by int, moves bool) {
	by, moves = map[string]int{
		"up":        -1,
		"down":      1,
		"page-up":   -page,
		"page-down": page,
		"top":       math.MinInt32,
		"bottom":    math.MaxInt32,
	}[action]
	return by, moves
}

func movementKeys() []binding {
	moves := []binding{
		{name: "up", keys: []string{"up", "k"}, help: "move up"},
		{name: "down", keys: []string{"down", "j"}, help: "move down"},
		{name: "page-up", keys: []string{"pgup", "ctrl+b"}, help: "move a page up"},
		{name: "page-down", keys: []string{"pgdown", "ctrl+f"}, help: "move a page down"},
		{name: "top", keys: []string{"g", "home"}, help: "go to the first row"},
		{name: "bottom", keys: []string{"G", "end"}, help: "go to the last row"},
	}
	for i, b := range moves {
		moves[i].run = plainly(func(m *model) tea.Cmd {
			by, _ := distance(b.name, m.pageRows)
			return m.move(by)
		})
	}
	focus := func(by int) func(*model, views.Target) tea.Cmd {
		return plainly(func(m *model) tea.Cmd {
			m.page.focus = (m.page.focus + by + m.page.shown) % m.page.shown
			return m.move(0)
		})
	}
	return append(moves,
		binding{name: "next-card", keys: []string{"right"}, hint: "next card", relevant: onOverview, help: "focus the next card", run: focus(1)},
		binding{name: "previous-card", keys: []string{"left"}, help: "focus the previous card", run: focus(-1)})
}

func paneKeys() []binding {
	// A config of format 1 may use the numbers after these for something else.
	const releasedPanes = 8
	panes := numbered()
	var keys []binding
	for i, pane := range panes {
		keys = append(keys,
			binding{name: pane.Name, overDetail: true, keys: []string{strconv.Itoa(i + 1)}, help: pane.Title() + ": " + pane.Help,
				yields: i >= releasedPanes,
				run:    plainly(func(m *model) tea.Cmd { return m.openPane(pane) })})
	}
	turn := func(by int) func(*model, views.Target) tea.Cmd {
		return plainly(func(m *model) tea.Cmd {
			return m.openPane(panes[(slices.Index(panes, m.page.pane)+by+len(panes))%len(panes)])
		})
	}
	return append(keys,
		binding{name: "next-pane", keys: []string{"tab"}, help: "open the next pane", run: turn(1)},
		binding{name: "previous-pane", keys: []string{"shift+tab"}, help: "open the previous pane", run: turn(-1)})
}

var openKey = binding{
	name: "open", keys: []string{"enter"}, hint: "open", help: "open the row's detail, a group's rows, a card's pane or a cluster's dashboard",
	relevant: func(m *model) bool { return onOverview(m) || m.page.sheet().Len > 0 },
	run: func(m *model, row views.Target) tea.Cmd {
		switch p := m.page; {
		case row.Context != "":
			return m.visit(row.Context)
		case row.Drill != nil:
			return m.drill(views.Find("violations"), *row.Drill)
		case len(p.sheets) > 1:
			return m.drill(views.Find(p.parts()[p.focus].Name), views.Query{Filter: p.query.Filter})
		case p.sheet().Len == 0:
			return nil
		}
		return m.openDetail(row)
	},
}

var backKey = binding{
	name: backAction, keys: []string{"esc"}, help: "clear the marks, then the filter, then go back",
	run: plainly(func(m *model) tea.Cmd {
		p := m.page
		switch {
		case len(p.cursor().Marks) > 0:
			p.cursor().Marks = nil
		// A filter that came with the page belongs to the one before.
		case p.query.Filter != "" && (len(m.trail) == 0 || m.trail[len(m.trail)-1].query.Filter != p.query.Filter):
			return m.requery(func(q *views.Query) { q.Filter = "" })
		case len(m.trail) > 0:
			previous := m.trail[len(m.trail)-1]
			m.trail = m.trail[:len(m.trail)-1]
			return m.turnTo(previous)
		case m.onFleet() && p.query.By != "":
			return m.requery(func(q *views.Query) { q.By, q.Sort = "", "" })
		case m.onFleet():
			return m.leaveFleet()
		case len(p.sheets) > 1 && m.visiting:
			return m.showFleet()
		case len(p.sheets) == 1:
			return m.openPane(numbered()[0])
		}
		return nil
	}),
}

var quitKey = binding{
	name: quitAction,
	keys: []string{"q"},
	hint: "quit",
	help: "quit; ctrl+c always does",
	run:  plainly(func(*model) tea.Cmd { return tea.Quit }),
}
