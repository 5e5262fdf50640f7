package tui

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

// overlay is anything that stands over the page and takes the keys.
type overlay interface {
	press(m *model, key tea.KeyPressMsg) tea.Cmd
	// draw writes over the lines between the tabs and the footer.
	draw(m *model, lines []string)
	hints(m *model) []hint
}

// What an overlay may also be.
type (
	typist interface {
		enter(m *model, message tea.Msg) tea.Cmd
	}
	refresher interface{ refresh(m *model) tea.Cmd }
	stopper   interface{ stop() }
)

func (m *model) top() overlay {
	if len(m.overlays) == 0 {
		return nil
	}
	return m.overlays[len(m.overlays)-1]
}

func (m *model) open(next overlay) { m.overlays = append(m.overlays, next) }

func (m *model) close(closing overlay) tea.Cmd {
	if working, ok := closing.(stopper); ok {
		working.stop()
	}
	m.overlays = slices.DeleteFunc(slices.Clone(m.overlays), func(open overlay) bool { return open == closing })
	return nil
}

func (m *model) closeAll() {
	for m.top() != nil {
		m.close(m.top())
	}
}

// scroller shows a window onto wrapped lines.
type scroller struct {
	source, wrapped []views.Line
	// starts has the first wrapped line of each source line.
	starts             []int
	width, height, top int
}

func (s *scroller) set(lines []views.Line) { s.source, s.width = lines, 0 }

func (s *scroller) fit(width, height int) {
	s.height = height
	if s.width != width {
		s.width = width
		s.wrapped = nil
		s.starts = nil
		for i := range s.source {
			s.starts, s.wrapped = append(s.starts, len(s.wrapped)), append(s.wrapped, views.Wrap(s.source[i:i+1], width)...)
		}
	}
	s.scrollBy(0)
}

func (s *scroller) scrollBy(by int) { s.top = max(0, min(s.top+by, len(s.wrapped)-s.height)) }

func (s *scroller) visible() []views.Line {
	return s.wrapped[s.top:min(len(s.wrapped), s.top+s.height)]
}

func (s *scroller) below() int { return len(s.wrapped) - s.top - len(s.visible()) }

func (s *scroller) position() views.Line {
	if s.below() == 0 {
		return nil
	}
	return views.Text(theme.Warn, fmt.Sprintf("↓ %d more", s.below()))
}

// scroll reports whether the key was a movement.
func (s *scroller) scroll(m *model, key tea.KeyPressMsg) bool {
	b, _ := m.bound(key.String())
	by, moves := distance(b.name, s.height)
	s.scrollBy(by)
	return moves
}

func (m *model) padded(lines []views.Line, width int) []string {
	drawn := make([]string, len(lines))
	for i, line := range lines {
		drawn[i] = " " + line.Draw(m.theme, width) + " "
	}
	return drawn
}

// dialogRoom is the width of a dialog's text.
func (m *model) dialogRoom() int { return min(m.width, 104) - 4 }

// dialog draws a box over the middle of the lines. Its body is drawn to room+2 already.
func (m *model) dialog(lines []string, box views.Box, room int, body []string) {
	box.Width, box.Height = room+4, min(len(body)+2, len(lines))
	x, y := (m.width-box.Width)/2, (len(lines)-box.Height)/2
	for i, line := range box.Draw(m.theme, body) {
		lines[y+i] = m.overwrite(lines[y+i], x, box.Width, line)
	}
}

// overwrite puts drawn text of a given width over part of a line. A wide character that its edge cuts is blanked.
func (m *model) overwrite(under string, x, width int, drawn string) string {
	left, right := ansi.Truncate(under, x, ""), ansi.TruncateLeft(under, x+width, "")
	if ansi.StringWidth(right) > m.width-x-width {
		right = " " + ansi.TruncateLeft(under, x+width+1, "")
	}
	return left + ansi.ResetStyle + views.Line{}.Draw(m.theme, x-ansi.StringWidth(left)) + drawn + right
}
