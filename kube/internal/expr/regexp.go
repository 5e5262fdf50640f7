package expr

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"

	"github.com/google/cel-go/common/functions"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"k8s.io/utils/lru"
)

// wideClass finds what can stand for thousands of letters, each of which a flag may have the parser fold to its other case.
var wideClass = regexp.MustCompile(`\\[pPx]|-[^\x00-\x7f]`)

// spendOnRegexp pays for compiling a pattern and running it over a text, which takes up to the product of their sizes.
func (b *budget) spendOnRegexp(pattern string, textLength int) {
	const perByte, perClass, perFoldedClass = 32, 4 << 10, 256 << 10
	b.spend(product(perByte, len(pattern)))
	known := knownPattern(pattern)
	if known == nil {
		known = &smallPattern{classes: len(wideClass.FindAllStringIndex(pattern, -1))}
	}
	if strings.Contains(pattern, "(?i") {
		b.spend(product(perFoldedClass, known.classes))
	}
	b.spend(product(perClass, known.classes))
	if known.compiled == nil {
		known.measure(pattern)
	}
	b.spend(product(known.instructions, perByte+textLength))
}

// smallPattern is kept compiled, as a scan runs it on every object. It is paid for each time all the same, so that no answer depends on an earlier one.
type smallPattern struct {
	classes, instructions int
	compiled              func() (*regexp.Regexp, error)
}

const mostKeptPatterns, mostKeptInstructions = 128, 500

var smallPatterns = lru.New(mostKeptPatterns)

func knownPattern(pattern string) *smallPattern {
	kept, _ := smallPatterns.Get(pattern)
	known, _ := kept.(*smallPattern)
	return known
}

func (p *smallPattern) measure(pattern string) {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return
	}
	if p.instructions = instructions(tree); p.instructions+len(pattern) <= mostKeptInstructions && p.classes == 0 {
		p.compiled = sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(pattern) })
		smallPatterns.Add(pattern, p)
	}
}

// matchesOverload is the library's, but for the patterns that are kept.
var matchesOverload = &functions.Overload{Operator: overloads.Matches, OperandTrait: traits.MatcherType, Binary: func(text, pattern ref.Val) ref.Val {
	if known := knownPattern(textOf(pattern)); known != nil && pattern.Type() == types.StringType {
		if compiled, err := known.compiled(); err == nil {
			return types.Bool(compiled.MatchString(textOf(text)))
		}
	}
	return text.(traits.Matcher).Match(pattern)
}}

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
