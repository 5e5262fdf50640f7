// Package views lays out each pane as a Sheet, which the dashboard draws and the
// command line prints. It does no I/O.
package views

import (
	"iter"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/kytop/kytop/theme"
)

// Span is text with a role. It may hold anything: it is made safe when it is drawn.
type Span struct {
	Text string
	Role theme.Role
}

// Line is a row of spans.
type Line []Span

// Text makes a line in one role.
func Text(role theme.Role, text string) Line { return Line{{text, role}} }

// Then appends to a copy of the line.
func (l Line) Then(role theme.Role, text string) Line {
	return append(l[:len(l):len(l)], Span{text, role})
}

func (l Line) String() string {
	var text strings.Builder
	for _, span := range l {
		text.WriteString(span.Text)
	}
	return text.String()
}

func unsafeRune(r rune) bool {
	if r >= ' ' && r <= '~' || r >= '─' && r <= '●' {
		return false
	}
	return unicode.IsControl(r) || r == utf8.RuneError ||
		r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Clean makes text from the cluster safe on one line of a terminal: white space
// becomes a space, and other control characters are spelled out.
func Clean(text string) string {
	if !strings.ContainsFunc(text, unsafeRune) {
		return text
	}
	var clean strings.Builder
	for _, r := range text {
		switch {
		case !unsafeRune(r):
			clean.WriteRune(r)
		case unicode.IsSpace(r):
			clean.WriteByte(' ')
		default:
			clean.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return clean.String()
}

// widestScreen bounds the work spent on one cell, whose text may be a 100 KB message.
const widestScreen = 1024

func cleanStart(text string) string {
	if len(text) > widestScreen {
		text = strings.ToValidUTF8(text[:widestScreen], "")
	}
	return Clean(text)
}

// cellsOf is the width of clean text. Splitting graphemes is most of a frame's cost, and ASCII and kytop's own glyphs do not need it.
func cellsOf(text string) int {
	cells := 0
	for _, r := range text {
		if r > unicode.MaxASCII && (r < '─' || r > '●') && r != '·' && r != '…' && r != '›' {
			return ansi.StringWidth(text)
		}
		cells++
	}
	return cells
}

// Width is the number of cells that the line takes, up to that of the widest screen.
func (l Line) Width() int {
	width := 0
	for _, span := range l {
		width += cellsOf(cleanStart(span.Text))
	}
	return width
}

// fit yields the line cut or padded to exactly width cells.
func (l Line) fit(width int) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		room, cut := max(width, 0), l.Width() > width
		for _, span := range l {
			text := cleanStart(span.Text)
			last := cut && cellsOf(text) >= room
			if last {
				text = ansi.Truncate(text, room-1, "") + "…"
			}
			if room > 0 && !yield(Span{text, span.Role}) {
				return
			}
			room -= cellsOf(text)
			if last {
				break
			}
		}
		yield(Span{Text: strings.Repeat(" ", max(room, 0))})
	}
}

// Draw gives exactly width cells of styled, safe text.
func (l Line) Draw(t *theme.Theme, width int) string { return l.paint(t, width, false) }

func (l Line) paint(t *theme.Theme, width int, selected bool) string {
	drawn := make([]byte, 0, 1024)
	for span := range l.fit(width) {
		if span.Text != "" {
			drawn = t.AppendPainted(drawn, span.Role, span.Text, selected)
		}
	}
	return string(drawn)
}

// fold breaks clean text at spaces. The library would also break after a hyphen, even past the width, which cuts a command's flag.
// So hyphens stand aside for the one character that clean text never has.
func fold(text string, width int) iter.Seq[string] {
	const standIn = string(utf8.RuneError)
	return strings.SplitSeq(strings.ReplaceAll(ansi.Wrap(strings.ReplaceAll(text, "-", standIn), width, ""), standIn, "-"), "\n")
}

// Wrap folds lines to a width. The last span of a line is the one that folds, under its own start.
func Wrap(lines []Line, width int) []Line {
	var wrapped []Line
	for _, line := range lines {
		if len(line) == 0 || line.Width() <= width && !strings.Contains(line[len(line)-1].Text, "\n") {
			wrapped = append(wrapped, line)
			continue
		}
		lead, last := line[:len(line)-1], line[len(line)-1]
		indent := lead.Width()
		if indent > width*2/3 {
			lead = nil
			last.Text = line.String()
			indent = 0
		}
		for paragraph := range strings.Lines(last.Text) {
			for part := range fold(Clean(strings.TrimRight(paragraph, "\r\n")), max(width-indent, 1)) {
				wrapped = append(wrapped, lead.Then(last.Role, part))
				lead = Text(theme.Plain, strings.Repeat(" ", indent))
			}
		}
	}
	return wrapped
}
