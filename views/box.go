package views

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/theme"
)

// Box is a border with text set into its top and bottom edges.
type Box struct {
	// Caption is at the start of the bottom edge and Foot at its end.
	Title, Caption, Foot Line
	Role                 theme.Role
	Width, Height        int
}

// Draw frames lines that are drawn to Width-2 already, and pads them to the height.
func (b Box) Draw(t *theme.Theme, body []string) []string {
	inner := max(b.Width-2, 0)
	edge := func(left, right string, start, end Line) string {
		room := inner
		label := func(line Line) string {
			if line.Width() == 0 || room < 6 {
				return ""
			}
			width := min(line.Width(), room-2)
			room -= width + 2
			return " " + line.Draw(t, width) + " "
		}
		last, first := label(end), label(start)
		return t.Paint(b.Role, left) + first + t.Paint(b.Role, strings.Repeat("─", room)) + last + t.Paint(b.Role, right)
	}
	lines := []string{edge("╭", "╮", b.Title, nil)}
	side := t.Paint(b.Role, "│")
	for row := range b.Height - 2 {
		if row < len(body) {
			lines = append(lines, side+body[row]+side)
		} else {
			lines = append(lines, side+strings.Repeat(" ", inner)+side)
		}
	}
	return append(lines, edge("╰", "╯", b.Caption, b.Foot))[:max(b.Height, 0)]
}

// Drawn is a sheet on the screen, with what a click needs to find a row.
type Drawn struct {
	Lines []string
	// FirstRow is the sheet's row on line RowsAt, and Rows is how many there is room for.
	FirstRow, RowsAt, Rows int
}

// Draw frames the sheet's notes and its visible rows.
func (s *Sheet) Draw(t *theme.Theme, cursor *Cursor, focused bool, width, height int) Drawn {
	box := Box{
		Title:  append(Text(theme.Strong, s.Title).Then(theme.Plain, "  "), s.Summary...),
		Role:   theme.Border,
		Width:  width,
		Height: height,
	}
	if len(s.Summary) == 0 {
		box.Title = box.Title[:1]
	}
	if focused && s.headless {
		box.Role = theme.Accent
	}
	width, height = max(width-2, 0), max(height-2, 0)
	var body []string
	for _, line := range s.preface(width-2, height) {
		body = append(body, append(Text(theme.Plain, " "), line...).Draw(t, width))
	}
	drawn := Drawn{RowsAt: len(body) + 1, Rows: height - len(body)}
	if !s.headless {
		drawn.RowsAt, drawn.Rows = drawn.RowsAt+1, drawn.Rows-1
	}
	if s.Len > 0 {
		var rows []string
		rows, drawn.FirstRow = s.drawRows(t, cursor, focused, width, height-len(body))
		body = append(body, rows...)
	}
	if s.below != nil && len(body) < height {
		body = append(body, append(Text(theme.Plain, "  "), s.below...).Draw(t, width))
	}
	var filtered Span
	if s.Len != s.Total {
		filtered = muted(fmt.Sprintf("filtered from %d", s.Total))
	}
	switch {
	case s.Len > 0 && !s.headless:
		box.Foot = Dotted(counted(len(cursor.Marked(s)), "marked", theme.Match), muted(fmt.Sprintf("%d/%d", cursor.Row+1, s.Len)), filtered)
	case !s.headless:
		box.Foot = Dotted(filtered)
	case s.Len > drawn.Rows:
		box.Foot = Dotted(counted(s.Len-max(drawn.Rows, 0), "more", theme.Muted))
	}
	if focused && s.Len > 0 && s.Caption != nil {
		box.Caption = Text(theme.Muted, s.Caption(cursor.Row))
	}
	drawn.Lines = box.Draw(t, body)
	return drawn
}

// preface wraps the notes if there is room, cuts each to a line if not, and leaves the rows most of the height.
func (s *Sheet) preface(width, height int) []Line {
	notes := slices.Concat(problemLines(s.Problems, s.Len > 0, s.headless), s.Notes)
	if s.Len == 0 {
		if s.Empty != "" {
			notes = append(notes, Text(theme.Muted, s.Empty))
		}
		return Wrap(notes, width)
	}
	room := max(height/3, height-s.Len-2, 1)
	if wrapped := Wrap(notes, width); len(wrapped) <= room {
		notes = wrapped
	} else if hidden := len(notes) - room; hidden > 0 && room > 1 {
		notes = append(notes[:room-1], Text(theme.Muted, fmt.Sprintf("… and %d more: press i", hidden+1)))
	}
	notes = notes[:min(len(notes), room)]
	if len(notes) > 0 && !s.headless && height > 12 {
		notes = append(notes, Line{})
	}
	return notes
}
