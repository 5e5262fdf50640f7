package tui

import (
	"cmp"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/report"
	"github.com/kytop/kytop/kube/unstable"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

var copyKey = binding{
	name: copyAction, keys: []string{"c"}, unfit: needsRow,
	help: "copy the row or, for a violation, the patch that mends it; through the terminal (OSC 52), so it works over SSH",
	run: func(m *model, row views.Target) tea.Cmd {
		text := cmp.Or(row.Copy, row.Object.Name)
		if row.Finding == nil {
			return m.copy(text)
		}
		session, ctx := m.session, m.ctx
		return m.later(func() step {
			found := session.Diagnose(ctx, []*report.Finding{row.Finding})[0]
			return func(m *model) tea.Cmd {
				if found.Command != "" {
					return m.copyPatch(found)
				}
				return m.copy(words.Join(" ", text, unstable.FieldSentence(found.Fields, len(found.Fields))))
			}
		})
	},
}

func (m *model) copyPatch(found kube.Diagnosis) tea.Cmd {
	command := m.copy(found.Command)
	m.notify(theme.Good, "Sent the patch to the terminal's clipboard. kytop has checked it against the rule, and has not applied it.")
	return command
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
	relevant: func(m *model) bool { return !onOverview(m) && m.page.sheet().Len > 0 },
	run: plainly(func(m *model) tea.Cmd {
		p, export := m.page, m.options.Export
		in := m.input(p.built)
		in.Printed = true
		pane := views.Find(p.parts()[p.focus].Name)
		return m.choose("Export "+pane.Title()+" as", []string{"markdown", "csv", "json"}, func(m *model, format string) tea.Cmd {
			if session, ctx := m.session, m.ctx; format == "markdown" {
				in.Diagnoser = new(func(faults []*report.Finding) []kube.Diagnosis { return session.Diagnose(ctx, faults) })
			}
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
