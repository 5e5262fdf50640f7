package tui

import (
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

// input is one line of typing.
type input struct{ field textinput.Model }

func newInput(value string) input {
	field := textinput.New()
	field.Prompt, field.CharLimit = "", 512
	// A blinking cursor would redraw an idle screen, and ctrl+v would run the desktop's clipboard tool.
	field.SetStyles(textinput.Styles{Focused: textinput.StyleState{Suggestion: lipgloss.NewStyle().Faint(true)}})
	field.KeyMap.Paste.SetEnabled(false)
	field.SetValue(value)
	field.Focus()
	return input{field}
}

func (i *input) enter(_ *model, message tea.Msg) tea.Cmd {
	i.field, _ = i.field.Update(message)
	return nil
}

func (i *input) text() string { return strings.TrimSpace(i.field.Value()) }

// line draws the input after a label, to exactly width cells.
func (i *input) line(m *model, label string, width int) string {
	lead := views.Text(theme.Accent, label)
	used := min(lead.Width(), width/2)
	i.field.SetWidth(max(width-used-1, 1))
	drawn := ansi.Truncate(i.field.View(), width-used, "")
	return lead.Draw(m.theme, used) + drawn + strings.Repeat(" ", max(0, width-used-ansi.StringWidth(drawn)))
}

// filterBar narrows the page with each key.
type filterBar struct{ input }

var filterKey = binding{
	name: filterAction, keys: []string{"/"}, hint: "filter", help: "filter by fuzzy words and fields, such as ns:team-a !kind:Job",
	run: plainly(func(m *model) tea.Cmd {
		m.open(&filterBar{newInput(m.page.query.Filter)})
		return nil
	}),
}

func (f *filterBar) press(m *model, key tea.KeyPressMsg) tea.Cmd {
	switch key.String() {
	case "enter":
		return m.close(f)
	case "up":
		return m.move(-1)
	case "down":
		return m.move(1)
	case "esc":
		f.field.Reset()
		m.close(f)
	}
	return f.enter(m, key)
}

func (f *filterBar) enter(m *model, message tea.Msg) tea.Cmd {
	f.input.enter(m, message)
	return m.requery(func(q *views.Query) { q.Filter = f.text() })
}

func (f *filterBar) draw(*model, []string) {}
func (f *filterBar) hints(*model) []hint   { return nil }
func (f *filterBar) bar(m *model) string   { return f.line(m, " /", m.width) }
