package convert

import (
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/shape"
	"github.com/kytop/kytop/kube/policy"
)

// filled joins a text with the values that its holes stand for.
func (q *query) filled(text string) value {
	var pieces []value
	for text != "" {
		end := strings.IndexFunc(text, isHole)
		switch end {
		case 0:
			end = len(string(firstHole))
			pieces = append(pieces, q.asText(q.holeAt(text[:end])))
		case -1:
			end = len(text)
			fallthrough
		default:
			pieces = append(pieces, constant(text[:end]))
		}
		text = text[end:]
	}
	return q.joinedText(pieces)
}

// joinedText takes texts that are there.
func (b builder) joinedText(pieces []value) value {
	joined := nonNull(wildcardFreeText, nil)
	joined.writtenWildcardsOnly, joined.pieces = true, pieces
	var parts []*c.Expr
	var spelled strings.Builder
	allWritten := true
	for _, piece := range pieces {
		if !b.affords(piece.bulk()) {
			return b.unknown(tooMuchWork)
		}
		written, is := piece.text()
		spelled.WriteString(written)
		allWritten = allWritten && is
		joined.writtenWildcardsOnly = joined.writtenWildcardsOnly && (piece.NoWildcards || is)
		joined.NoWildcards, joined.NeverEmpty = joined.NoWildcards && piece.NoWildcards, joined.NeverEmpty || piece.NeverEmpty
		parts = append(parts, piece.cel)
	}
	if allWritten {
		return constant(spelled.String())
	}
	if joined.cel = c.Plus(parts...); len(pieces) == 1 {
		joined.Moment, joined.name = pieces[0].Moment, pieces[0].name
	}
	return joined
}

// asText is a value as Kyverno writes it into a text.
func (b builder) asText(v value) value {
	var text value
	switch {
	case v.present == c.False && v.fallback == nil:
		text = constant("null")
	case v.present != c.True:
		otherwise, there := b.asText(v.fallbackOrNull()), b.asText(v.assumingPresent())
		text = nonNull(commonOf(there.Shape, otherwise.Shape), c.If(v.present, there.cel, otherwise.cel))
		text.name = v.name
	case v.Type == shape.Text:
		text = v
	case v.Type == shape.Timestamp, v.Type == shape.Duration:
		text = b.spelledTime(v)
	case v.Type == shape.List, v.Type == shape.Map, v.Fractional && !v.cel.Literal():
		text = b.inJSON(v)
	// Such a text is stored, where a rule that validates only compares it.
	case v.Type == shape.Unknown && (b.job == policy.Mutates || b.job == policy.Generates || v.Built) && b.writesJSON():
		text = nonNull(textShape, c.If(v.hasType(shape.Text), v.cel, b.inJSON(v).cel))
	default:
		text = nonNull(shape.Shape{Type: shape.Text, NoWildcards: !v.mayBeWild()}, v.printedWhole())
	}
	text.errorFree = v.errorFree
	return text
}

// mindWhole is for a value that is written or compared as a whole.
func (b builder) mindWhole(v value) {
	if v.Partial || v.Item().Partial {
		b.unsupported("a whole map of the images variable, of which it converts single fields")
	}
}
