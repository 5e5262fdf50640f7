package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/views"
)

var markKey = binding{
	name:     "mark",
	overList: true,
	keys:     []string{"space"},
	hint:     "mark",
	help:     "mark the row, to extend, delete or except several at once",
	panes:    slices.Concat(ttlPanes, exceptPanes),
	unfit: func(m *model, row views.Target) string {
		switch {
		case slices.Contains(exceptPanes, m.page.pane.Name):
			return needsViolation(m, row)
		case row.TTL == nil:
			return "this row has no TTL"
		}
		return ""
	},
	run: plainly(func(m *model) tea.Cmd {
		m.page.cursor().Toggle(m.page.sheet())
		return m.move(1)
	}),
}

// marked lists the marked rows. An open detail is about its own row alone.
func (m *model) marked() (rows []views.Target) {
	if _, inDetail := m.top().(*detail); !inDetail {
		for _, i := range m.page.cursor().Marked(m.page.sheet()) {
			rows = append(rows, m.page.sheet().Target(i))
		}
	}
	return rows
}

// markedOr gives the marked rows, or else the selected one.
func (m *model) markedOr(row views.Target) []views.Target {
	if rows := m.marked(); len(rows) > 0 {
		return rows
	}
	return []views.Target{row}
}
