package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

// picker asks which contexts make up the fleet. None is contacted until it is confirmed.
type picker struct {
	choices  []string
	marked   map[string]bool
	selected int
}

// pickerRows is how many contexts are listed at once.
const pickerRows = 14

func (p *picker) press(m *model, key tea.KeyPressMsg) tea.Cmd {
	b, _ := m.bound(key.String())
	if by, moves := distance(b.name, pickerRows); moves {
		p.selected = max(0, min(len(p.choices)-1, p.selected+by))
		return nil
	}
	switch key.String() {
	case "esc":
		return m.close(p)
	case "space":
		for _, name := range p.choices[p.selected:min(len(p.choices), p.selected+1)] {
			p.marked[name] = !p.marked[name]
		}
		p.selected = max(0, min(len(p.choices)-1, p.selected+1))
	case "a":
		all := len(p.chosen()) < len(p.choices)
		for _, name := range p.choices {
			p.marked[name] = all
		}
	case "enter":
		if len(p.chosen()) == 0 {
			return m.notify(theme.Warn, "Mark a context with space first.")
		}
		m.close(p)
		return m.openFleet(p.chosen())
	}
	return nil
}

func (p *picker) chosen() []string {
	return slices.DeleteFunc(slices.Clone(p.choices), func(name string) bool { return !p.marked[name] })
}

func (p *picker) draw(m *model, lines []string) {
	room, height := min(m.dialogRoom(), 76), max(1, min(len(lines)-4, pickerRows))
	body := []views.Line{views.Text(theme.Muted, "Only the contexts that you mark are contacted.")}
	first := max(0, p.selected-height+1)
	for i := first; i < min(len(p.choices), first+height); i++ {
		pointer, role, box := "  ", theme.Plain, "[ ] "
		if i == p.selected {
			pointer, role = "› ", theme.Strong
		}
		if p.marked[p.choices[i]] {
			box = "[x] "
		}
		body = append(body, views.Text(theme.Accent, pointer+box).Then(role, p.choices[i]))
	}
	m.dialog(lines, views.Box{Title: views.Text(theme.Strong, "Fleet"), Role: theme.Accent}, room, m.padded(body, room))
}

func (p *picker) hints(*model) []hint {
	return []hint{{"space", "mark"}, {"a", "mark all"}, {"enter", "open the fleet"}, {"esc", "cancel"}}
}
