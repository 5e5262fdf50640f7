package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"
	"github.com/sahilm/fuzzy"

	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

// prompt asks for one value: picked from a list, or typed.
type prompt struct {
	input
	title, help string
	choices     []string
	// closed prompts take only a choice, and typing narrows the list. Otherwise what is typed is the answer.
	closed   bool
	selected int
	// submit returns an error to keep the prompt open.
	submit func(m *model, answer string) (tea.Cmd, error)
	err    error
}

func (m *model) ask(p prompt) tea.Cmd {
	p.input = newInput("")
	m.open(&p)
	return nil
}

func (m *model) choose(title string, choices []string, then func(m *model, choice string) tea.Cmd) tea.Cmd {
	return m.ask(prompt{
		title:   title,
		choices: choices,
		closed:  true,
		submit:  func(m *model, choice string) (tea.Cmd, error) { return then(m, choice), nil },
	})
}

func (p *prompt) offered() []string {
	if p.text() == "" {
		return p.choices
	}
	if !p.closed {
		return nil
	}
	var found []string
	for _, match := range fuzzy.Find(p.text(), p.choices) {
		// What was typed in full beats any longer name that scores the same.
		if match.Str == p.text() {
			found = slices.Insert(found, 0, match.Str)
		} else {
			found = append(found, match.Str)
		}
	}
	return found
}

func (p *prompt) press(m *model, key tea.KeyPressMsg) tea.Cmd {
	offered := p.offered()
	switch key.String() {
	case "esc":
		return m.close(p)
	case "up", "shift+tab":
		p.selected = max(0, p.selected-1)
	case "down", "tab":
		p.selected = max(0, min(len(offered)-1, p.selected+1))
	case "enter":
		answer := p.text()
		if len(offered) > 0 {
			answer = offered[p.selected]
		} else if p.closed {
			return nil
		}
		m.close(p)
		command, err := p.submit(m, answer)
		p.err = err
		if err != nil {
			m.open(p)
		}
		return command
	default:
		return p.enter(m, key)
	}
	return nil
}

func (p *prompt) enter(m *model, message tea.Msg) tea.Cmd {
	p.selected, p.err = 0, nil
	return p.input.enter(m, message)
}

func (p *prompt) draw(m *model, lines []string) {
	room := min(m.dialogRoom(), 76)
	var below []views.Line
	if p.err != nil {
		below = views.Wrap([]views.Line{views.Text(theme.Bad, p.err.Error())}, room)
	} else if p.help != "" {
		below = views.Wrap([]views.Line{views.Text(theme.Muted, p.help)}, room)
	}
	offered, height := p.offered(), max(1, min(len(lines)-len(below)-3, 12))
	for i := max(0, p.selected-height+1); i < min(len(offered), max(height, p.selected+1)); i++ {
		if i == p.selected {
			below = append(below, views.Text(theme.Accent, "› ").Then(theme.Strong, offered[i]))
		} else {
			below = append(below, views.Text(theme.Plain, "  "+offered[i]))
		}
	}
	body := append([]string{" " + p.line(m, "> ", room) + " "}, m.padded(below, room)...)
	m.dialog(lines, views.Box{Title: views.Text(theme.Strong, p.title), Role: theme.Accent}, room, body)
}

func (p *prompt) hints(*model) []hint {
	if len(p.choices) == 0 {
		return []hint{{"enter", "continue"}, {"esc", "cancel"}}
	}
	return []hint{{"↑↓", "choose"}, {"enter", "continue"}, {"esc", "cancel"}}
}
