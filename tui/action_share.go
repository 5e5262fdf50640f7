package tui

import (
	"cmp"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

var copyKey = binding{
	name: copyAction, keys: []string{"c"}, help: "copy the row, through the terminal (OSC 52), so it works over SSH", unfit: needsRow,
	run: func(m *model, row views.Target) tea.Cmd { return m.copy(cmp.Or(row.Copy, row.Object.Name)) },
}

// copy cleans the text too: it may be pasted into a terminal.
func (m *model) copy(text string) tea.Cmd {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = views.Clean(line)
	}
	copied := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	m.notify(theme.Good, "Sent "+words.Count(len(copied), "line")+" to the terminal's clipboard.")
	return tea.SetClipboard(strings.Join(lines, "\n"))
}

var exportKey = binding{
	name: "export", keys: []string{"ctrl+s"}, hint: "export", help: "export the view to a new file as Markdown, CSV or JSON",
	run: plainly(func(m *model) tea.Cmd {
		p, export := m.page, m.options.Export
		in := m.input(p.built)
		in.Printed = true
		pane := views.Find(p.parts()[p.focus].Name)
		return m.choose("Export "+pane.Title()+" as", []string{"markdown", "csv", "json"}, func(m *model, format string) tea.Cmd {
			return m.write(func() (string, error) { return export(pane, in, format) })
		})
	}),
}

func (m *model) save(first plan.Step, text string) tea.Cmd {
	name, save := first.Object.Name+".yaml", m.options.Save
	if first.Verb == plan.Patch {
		name = first.Object.Name + ".diff"
	}
	return m.write(func() (string, error) { return save(name, text) })
}

func (m *model) write(file func() (string, error)) tea.Cmd {
	return m.later(func() step {
		name, err := file()
		return func(m *model) tea.Cmd {
			if err != nil {
				return m.notify(theme.Bad, "Not saved: "+err.Error())
			}
			return m.notify(theme.Good, "Saved "+name)
		}
	})
}
