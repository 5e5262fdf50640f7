package views

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/kytop/kytop/theme"
)

const (
	// measuredRows are spread over the sheet, so that columns hold still while it scrolls.
	measuredRows = 64
	// A card is seldom scrolled, and is built every second.
	measuredOnCard = 10
	gutter         = 2
)

func (s *Sheet) measure() {
	s.widths = make([]int, len(s.Columns))
	end, step := s.Len, max(1, s.Len/measuredRows)
	if s.headless {
		end, step = min(s.Len, measuredOnCard), 1
	}
	for row := 0; row < end; row += step {
		widen(s.widths, s.Cells(row))
	}
}

func widen(widths []int, cells []Span) {
	for i, cell := range cells {
		widths[i] = max(widths[i], Line{cell}.Width())
	}
}

// layout gives each column's width, 0 for a dropped one, and the gap between them.
func (s *Sheet) layout(natural []int, room int) (widths []int, gap int) {
	widths, least := slices.Clone(natural), make([]int, len(natural))
	for i, column := range s.Columns {
		if widths[i] > 0 && !s.headless {
			widths[i] = max(widths[i], len(column.Title))
		}
		least[i] = widths[i]
		if column.Least > 0 {
			least[i] = min(widths[i], column.Least)
		}
		// On a card a whole name is worth more than a spare column.
		if s.headless && column.Least > 0 && !column.Prose {
			least[i] = max(least[i], min(widths[i], room*5/9))
		}
	}
	gap = 2
	if s.headless && room < 50 {
		gap = 1
	}
	excess := func(of []int) int {
		total := -gap - room
		for _, width := range of {
			total += width + min(width, 1)*gap
		}
		return total
	}
	for i, column := range s.Columns {
		if column.Wide && column.Spare > 0 && !column.Prose && excess(s.readable(widths)) > 0 {
			widths[i], least[i] = 0, 0
		}
	}
	for excess(least) > 0 {
		drop := -1
		for i, column := range s.Columns {
			if widths[i] > 0 && column.Spare > 0 && (drop < 0 || column.Spare >= s.Columns[drop].Spare) {
				drop = i
			}
		}
		if drop < 0 {
			break
		}
		widths[drop], least[drop] = 0, 0
	}
	for i, column := range slices.Backward(s.Columns) {
		if column.Prose {
			widths[i] = max(least[i], widths[i]-max(0, excess(widths)))
		}
	}
	for over := excess(widths); over > 0; over-- {
		widest := 0
		for i := range widths {
			if widths[i]-least[i] > widths[widest]-least[widest] {
				widest = i
			}
		}
		// With nothing left to drop, the longest name gives way, or the last column would be lost.
		if widths[widest] <= least[widest] {
			widest = slices.Index(widths, slices.Max(widths))
		}
		if s.Columns[widest].Least == 0 {
			break
		}
		widths[widest]--
	}
	return widths, gap
}

// readable has the widths at which names are whole and prose still says something. A Wide column gives way to those.
func (s *Sheet) readable(widths []int) []int {
	const sentence = 60
	widths = slices.Clone(widths)
	for i, column := range s.Columns {
		if column.Prose {
			widths[i] = min(widths[i], sentence)
		}
	}
	return widths
}

// drawRows formats only the rows that are on screen. It also returns the first of them.
func (s *Sheet) drawRows(t *theme.Theme, cursor *Cursor, focused bool, width, height int) (lines []string, first int) {
	if !s.headless {
		height--
	}
	first, end := cursor.window(s.Len, max(height, 0))
	natural, rows := slices.Clone(s.widths), make([][]Span, 0, max(height, 0))
	for row := first; row < end; row++ {
		rows = append(rows, s.Cells(row))
		widen(natural, rows[row-first])
	}
	room := width - gutter
	if width > 80 || s.headless && width > 30 {
		room--
	}
	widths, gap := s.layout(natural, room)
	if !s.headless {
		titles := make([]Span, len(s.Columns))
		for i, column := range s.Columns {
			titles[i] = muted(column.Title)
		}
		lines = append(lines, s.join(Text(theme.Plain, "  "), titles, widths, gap, nil).Draw(t, width))
	}
	line := make(Line, 0, 2+2*len(widths))
	for i, cells := range rows {
		selected := focused && first+i == cursor.Row
		lead := append(line, Span{" ", theme.Accent}, Span{" ", theme.Match})
		if selected {
			lead[0].Text = "›"
		}
		if cursor.Marks[s.ID(first+i)] {
			lead[1].Text = "■"
		}
		lines = append(lines, s.join(lead, cells, widths, gap, s.words).paint(t, width, selected))
	}
	return lines, first
}

func (s *Sheet) join(line Line, cells []Span, widths []int, gap int, words []string) Line {
	space := ""
	for i, cell := range cells {
		if widths[i] == 0 {
			continue
		}
		column, text := s.Columns[i], cleanStart(cell.Text)
		over := cellsOf(text) - widths[i]
		switch tail := widths[i] * 2 / 5; {
		case over > 0 && (column.Prose || tail < 3):
			text = ansi.Truncate(text, widths[i], "…")
		case over > 0:
			text = ansi.Truncate(text, widths[i]-tail-1, "") + "…" + ansi.TruncateLeft(text, over+widths[i]-tail, "")
		}
		padding := strings.Repeat(" ", max(0, widths[i]-cellsOf(text)))
		if column.Right {
			space, padding = space+padding, ""
		}
		line = append(line, plain(space), Span{text, cell.Role})
		if len(words) > 0 {
			line = append(line[:len(line)-1], Highlight(Span{text, cell.Role}, words, column.Least > 0 && !column.Prose)...)
		}
		space = padding + strings.Repeat(" ", gap)
	}
	return line
}

// Highlight sets off the parts of a span that hold the words, which are in lower case.
func Highlight(span Span, words []string, fuzzily bool) Line {
	lower := strings.ToLower(span.Text)
	if len(words) == 0 || len(lower) != len(span.Text) {
		return Line{span}
	}
	lit := make([]bool, len(lower)+1)
	for _, word := range words {
		if at := strings.Index(lower, word); at >= 0 {
			for i := range len(word) {
				lit[at+i] = true
			}
		} else if fuzzily {
			for _, i := range scatteredIn(word, lower) {
				lit[i] = true
			}
		}
	}
	var line Line
	start := 0
	for at := range span.Text + " " {
		if at > start && (at == len(lower) || lit[at] != lit[start]) {
			part := Span{span.Text[start:at], span.Role}
			if lit[start] {
				part.Role = theme.Match
			}
			line, start = append(line, part), at
		}
	}
	return line
}
