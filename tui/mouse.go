package tui

import (
	"image"

	tea "charm.land/bubbletea/v2"
)

// clickable is a part of the screen. Its action is told which of its lines was clicked.
type clickable struct {
	area image.Rectangle
	act  func(m *model, line int) tea.Cmd
}

// click never reaches a dialog: nothing is confirmed by mouse.
func (m *model) click(mouse tea.Mouse) tea.Cmd {
	for _, place := range m.clicks {
		if mouse.Button == tea.MouseLeft && m.top() == nil && image.Pt(mouse.X, mouse.Y).In(place.area) {
			return place.act(m, mouse.Y-place.area.Min.Y)
		}
	}
	return nil
}

func (m *model) wheel(mouse tea.Mouse) tea.Cmd {
	const notch = 3
	by := map[tea.MouseButton]int{tea.MouseWheelUp: -notch, tea.MouseWheelDown: notch}[mouse.Button]
	switch top := m.top().(type) {
	case nil:
		return m.move(by)
	case interface{ scrollBy(int) }:
		top.scrollBy(by)
	}
	return nil
}
