package tui

import (
	"cmp"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

// after is the entry that follows current in a cycle that starts and ends with "".
func after(cycle []string, current string) string {
	return append(slices.Clone(cycle), "")[slices.Index(cycle, current)+1]
}

var groupKey = binding{
	name: "group", keys: []string{"b"}, hint: "group", panes: []string{"violations", "traffic", "fleet"},
	help: "choose how to group the rows, such as by policy or namespace",
	run:  plainly(chooseGrouping),
}

// chooseGrouping starts on the one after the present one, so that enter alone goes through them in turn.
func chooseGrouping(m *model) tea.Cmd {
	groupings, ungrouped := m.groupings(), m.page.pane.Ungrouped()
	groupBy := func(by string) tea.Cmd { return m.requery(func(q *views.Query) { q.By, q.Sort = by, "" }) }
	if len(groupings) == 1 {
		return groupBy(after(groupings, m.page.query.By))
	}
	return m.ask(prompt{
		title: "Group by", choices: append(slices.Clone(groupings), ungrouped), closed: true,
		selected: slices.Index(groupings, m.page.query.By) + 1,
		submit: func(_ *model, choice string) (tea.Cmd, error) {
			if choice == ungrouped {
				choice = ""
			}
			return groupBy(choice), nil
		},
	})
}

// groupings are those of the pane in focus. The owner comes first, where the config names that label.
func (m *model) groupings() []string {
	pane := m.page.parts()[m.page.focus]
	if pane.Name == "violations" && m.options.OwnerLabel != "" {
		return slices.Concat([]string{"label:" + m.options.OwnerLabel}, pane.Groupings)
	}
	return pane.Groupings
}

var rawKey = binding{
	name:  "raw",
	keys:  []string{"r"},
	hint:  "raw",
	help:  "show each result or Event instead of each workload, old revisions too",
	panes: exceptPanes,
	run:   plainly(func(m *model) tea.Cmd { return m.requery(func(q *views.Query) { q.Raw = !q.Raw }) }),
}

var sortKey = binding{
	name: "sort", keys: []string{"s"}, help: "sort by each field in turn",
	run: plainly(func(m *model) tea.Cmd {
		if len(m.page.sheets) > 1 {
			return m.notify(theme.Muted, "Open a pane to sort it.")
		}
		next := after(m.page.sheet().Sorts, m.page.query.Sort)
		m.notify(theme.Muted, "Sorted by "+cmp.Or(next, "urgency")+".")
		return m.requery(func(q *views.Query) { q.Sort = next })
	}),
}

var toViolationsKey = binding{
	name:  "to-violations",
	keys:  []string{"v"},
	hint:  "violations",
	help:  "go to the policy's violations",
	panes: []string{"policies"},
	unfit: needsPolicy,
	run: func(m *model, row views.Target) tea.Cmd {
		return m.drill(views.Find("violations"), views.Query{}.Drill("policy", row.Policy.Key(), row.Policy.Source()))
	},
}

var toPolicyKey = binding{
	name:  "to-policy",
	keys:  []string{"p"},
	hint:  "policy",
	help:  "go to the policy",
	panes: []string{"violations", "denials", "updaterequests", "traffic"},
	unfit: needsPolicy,
	run: func(m *model, row views.Target) tea.Cmd {
		command := m.drill(views.Find("policies"), views.Query{})
		m.page.cursor().Seek(row.Policy.UID)
		return command
	},
}
