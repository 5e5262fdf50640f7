package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

// pager fills the screen with text that can be scrolled, searched and copied.
type pager struct {
	scroller
	title  string
	search *input
	word   string
	// match is the wrapped line last found.
	match int
	// seek is a source line to bring into view at the next draw, or -1.
	seek int
}

func newPager(title string, lines []views.Line) *pager {
	return &pager{scroller: scroller{source: lines}, title: title, seek: -1}
}

// handle reports whether the key was the pager's.
func (p *pager) handle(m *model, self overlay, key tea.KeyPressMsg) (tea.Cmd, bool) {
	name := key.String()
	if p.search != nil {
		switch name {
		case "esc":
			p.search, p.word = nil, ""
		case "enter":
			p.search = nil
		default:
			return p.enter(m, key), true
		}
		return nil, true
	}
	switch b, _ := m.bound(name); {
	case p.scroll(m, key):
	case name == "esc", b.name == backAction, b.name == quitAction:
		m.close(self)
	case b.name == filterAction:
		p.search = new(newInput(""))
	case name == "n":
		p.find(p.match+1, 1)
	case name == "N":
		p.find(p.match-1, -1)
	case b.name == copyAction:
		return m.copy(plainText(p.source)), true
	default:
		return nil, false
	}
	return nil, true
}

func (p *pager) press(m *model, key tea.KeyPressMsg) tea.Cmd {
	command, _ := p.handle(m, p, key)
	return command
}

func (p *pager) enter(m *model, message tea.Msg) tea.Cmd {
	if p.search == nil {
		return nil
	}
	command := p.search.enter(m, message)
	p.word = strings.ToLower(p.search.text())
	p.find(p.top, 1)
	return command
}

func (p *pager) find(from, direction int) {
	count := len(p.wrapped)
	for i := 0; i < count && p.word != ""; i++ {
		at := wrapAround(from+i*direction, count)
		if strings.Contains(strings.ToLower(p.wrapped[at].String()), p.word) {
			p.match = at
			p.reveal(at)
			return
		}
	}
}

func (p *pager) reveal(line int) {
	if line < p.top || line >= p.top+p.height {
		p.scrollBy(line - p.height/2 - p.top)
	}
}

func (p *pager) draw(m *model, lines []string) {
	room := m.width - 4
	p.fit(room, len(lines)-2)
	if p.seek >= 0 && p.seek < len(p.starts) {
		p.reveal(p.starts[p.seek])
		p.seek = -1
	}
	shown := slices.Clone(p.visible())
	for i, line := range shown {
		if p.word != "" {
			shown[i] = nil
			for _, span := range line {
				shown[i] = append(shown[i], views.Highlight(span, []string{p.word}, false)...)
			}
		}
	}
	box := views.Box{Title: views.Text(theme.Strong, p.title), Foot: p.position(), Role: theme.Border, Width: m.width, Height: len(lines)}
	copy(lines, box.Draw(m.theme, m.padded(shown, room)))
}

func (p *pager) hints(m *model) []hint {
	hints := []hint{{"esc", "back"}, {m.keyOf(filterAction), "search"}, {m.keyOf(copyAction), "copy"}}
	if p.word != "" {
		hints = append(hints, hint{"n N", "next, previous"})
	}
	return hints
}

func (p *pager) bar(m *model) string {
	if p.search == nil {
		return ""
	}
	return p.search.line(m, " /", m.width)
}

func (m *model) keyOf(action string) string {
	return m.keys[slices.IndexFunc(m.keys, func(b binding) bool { return b.name == action })].keys[0]
}

func plainText(lines []views.Line) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line.String() + "\n")
	}
	return text.String()
}

// wrapAround brings an index back into a list, from either end.
func wrapAround(index, length int) int {
	index %= length
	if index < 0 {
		index += length
	}
	return index
}
