package expr

import (
	"regexp"
	"regexp/syntax"
	"strings"
)

// wideClass finds what can stand for thousands of letters, each of which a flag may have the parser fold to its other case.
var wideClass = regexp.MustCompile(`\\[pPx]|-[^\x00-\x7f]`)

// spendOnRegexp pays for compiling a pattern and running it over a text, which takes up to the product of their sizes.
func (b *budget) spendOnRegexp(pattern string, textLength int) {
	const perByte, perClass, perFoldedClass = 32, 4 << 10, 256 << 10
	b.spend(product(perByte, len(pattern)))
	classes := len(wideClass.FindAllStringIndex(pattern, -1))
	if strings.Contains(pattern, "(?i") {
		b.spend(product(perFoldedClass, classes))
	}
	b.spend(product(perClass, classes))
	if tree, err := syntax.Parse(pattern, syntax.Perl); err == nil {
		b.spend(product(instructions(tree), perByte+textLength))
	}
}

// instructions estimates the size of a compiled pattern, in which a counted repeat is written out.
func instructions(tree *syntax.Regexp) int {
	count := 1
	if tree.Op == syntax.OpLiteral {
		count = len(tree.Rune)
	}
	for _, part := range tree.Sub {
		count += instructions(part)
	}
	if tree.Op == syntax.OpRepeat {
		return product(count, max(tree.Min, tree.Max, 1))
	}
	return count
}
