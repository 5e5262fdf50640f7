package theme

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Each stand-in is one cell wide, like the glyph, so nothing moves.
var standIns = map[rune]rune{
	'╭': '+', '╮': '+', '╰': '+', '╯': '+', '─': '-', '│': '|',
	'●': '*', '○': 'o', '›': '>', '→': '>', '←': '<', '↑': '^', '↓': 'v', '·': '-', '…': '~', '✓': '+', '✗': 'x', '×': 'x', '■': '*',
	'█': '#', '░': '.', '━': '=', '▁': '_', '▂': '_', '▃': '.', '▄': '-', '▅': '-', '▆': '=', '▇': '#',
}

// Finish gives a frame its last touch: in ASCII mode it replaces every other character.
func (t *Theme) Finish(frame string) string {
	if !t.ascii {
		return frame
	}
	var plain strings.Builder
	for _, r := range frame {
		switch standIn, known := standIns[r]; {
		case r <= unicode.MaxASCII:
			plain.WriteRune(r)
		case known:
			plain.WriteRune(standIn)
		default:
			plain.WriteString(strings.Repeat("?", ansi.StringWidth(string(r))))
		}
	}
	return plain.String()
}
