package convert

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/internal/shape"
)

// absentOK is what a pattern makes of a missing field. That counts as 0 beside a quantity or a duration, and fails everything else.
func (b builder) absentOK(pattern any) *c.Expr {
	if text, isText := pattern.(string); isText && !hasVariable(text) {
		return b.textPattern(text, null())
	}
	return c.Bool(pattern == nil)
}

// scalarPattern applies to a list's items one by one.
func (b builder) scalarPattern(pattern any, v value, absent *c.Expr) *c.Expr {
	var standIns []*c.Expr
	written := constant(pattern)
	if text, is := written.text(); is {
		first, _, _ := strings.Cut(text, "|")
		written = constant(strings.TrimLeft(strings.TrimSpace(first), "!"))
	}
	if written.Type == v.Type && !written.mayBeWild() {
		standIns = append(standIns, written.cel)
	}
	if v.Type == shape.Bool {
		standIns = append(standIns, c.True)
	}
	each := func(item value) *c.Expr { return b.scalarMatches(pattern, item) }
	return v.test(func(v value) *c.Expr {
		switch {
		case v.present == c.False:
			return absent
		case v.Type == shape.List:
			return b.all(v, each)
		case v.Type == shape.Unknown:
			return b.all(oneOrMany(v), each)
		}
		return each(v)
	}, standIns...)
}

// scalarMatches mirrors pattern.Validate. The value may be an item that is null.
func (b builder) scalarMatches(pattern any, v value) *c.Expr {
	if v.isScalar() == c.False {
		return c.False
	}
	text, _ := pattern.(string)
	// A word is compared with the value as it is, which needs no test of its type.
	isPlainWord := isWord(text) && !strings.ContainsAny(text, "!<>{-|&") && text != "true" && text != "false" && text != ""
	matches := c.And(c.Or(c.Bool(isPlainWord), v.isScalar()), b.presentScalarMatches(pattern, v.assumingPresent()))
	return c.Or(c.And(c.Not(v.present), b.absentOK(pattern)), matches)
}

func (b builder) presentScalarMatches(pattern any, v value) *c.Expr {
	switch pattern := pattern.(type) {
	case string:
		if hasVariable(pattern) {
			return b.variablePattern(pattern, v)
		}
		if v.Type == shape.Bool {
			return byTruth(v, func(truth bool) *c.Expr { return b.textPattern(pattern, constant(strconv.FormatBool(truth))) })
		}
		return b.textPattern(pattern, v)
	case bool:
		return c.And(c.Bool(v.Type == shape.Bool || v.Type == shape.Unknown), c.Equal(v.cel, c.Bool(pattern)))
	case float64:
		return v.byType(func(v value) *c.Expr { return b.numberPattern(pattern, v) })
	}
	return v.byType(func(v value) *c.Expr { return c.And(c.Bool(v.Type != shape.List), c.Equal(v.cel, v.zero())) })
}

// byTruth works a test out for both values of a bool.
func byTruth(v value, holds func(bool) *c.Expr) *c.Expr {
	ifTrue, ifFalse := holds(true), holds(false)
	if ifTrue.Constant() && ifFalse == c.Not(ifTrue) {
		return c.Equal(v.cel, ifTrue)
	}
	return c.If(c.Equal(v.cel, c.True), ifTrue, ifFalse)
}

func (b builder) numberPattern(number float64, v value) *c.Expr {
	switch v.Type {
	case shape.Number:
		return c.Equal(v.cel, c.Number(number))
	case shape.Text:
		return c.And(looksLikeNumber(v.cel), c.Equal(c.Call("double", v.cel), c.Call("double", c.Number(number))))
	}
	return c.False
}

func (b builder) textPattern(pattern string, v value) *c.Expr {
	var alternatives []*c.Expr
	for alternative := range strings.SplitSeq(pattern, "|") {
		var terms []*c.Expr
		for term := range strings.SplitSeq(alternative, "&") {
			terms = append(terms, b.term(strings.Trim(term, " "), v))
		}
		alternatives = append(alternatives, c.And(terms...))
	}
	return c.Or(alternatives...)
}

func (b builder) term(term string, v value) *c.Expr {
	for _, prefix := range []string{">=", "<=", ">", "<", "!"} {
		if operand, has := strings.CutPrefix(term, prefix); has && len(term) > 1 {
			return b.bound(v, strings.Replace(prefix, "!", "!=", 1), strings.TrimSpace(operand))
		}
	}
	switch ends, isRange := notation.ParseRange(term); {
	case !isRange:
		return b.bound(v, "==", strings.TrimSpace(term))
	case !ends.Outside:
		return c.And(b.bound(v, ">=", ends.Low), b.bound(v, "<=", ends.High))
	default:
		return c.Or(b.bound(v, "<", ends.Low), b.bound(v, ">", ends.High))
	}
}

// bound compares a value with one operand of a pattern: as durations, or else as quantities, or else as text.
func (b builder) bound(v value, operator, operand string) *c.Expr {
	if match.VastQuantity(operand) {
		return b.unsupported(vastQuantity)
	}
	length, lengthErr := time.ParseDuration(operand)
	quantity, quantityErr := resource.ParseQuantity(operand)
	switch {
	case v.present == c.False && lengthErr == nil:
		return c.Compare(c.Number(0), operator, c.Number(length.Seconds()))
	case v.present == c.False && quantityErr == nil:
		return c.Compare(c.Number(0), operator, c.Number(float64(quantity.Sign())))
	case v.present == c.False:
		return c.False
	case v.Type == shape.Number && quantityErr == nil:
		return c.Compare(v.cel, operator, c.Number(numberOf(quantity)))
	case v.Type == shape.Quantity && quantityErr == nil:
		return compareQuantities(v.printed(), operator, c.Text(operand))
	}
	text, result := v.printed(), b.boundAsText(v, operator, operand)
	if quantityErr == nil {
		result = c.If(c.Call("isQuantity", text), compareQuantities(text, operator, c.Text(operand)), c.Bool(operator == "!="))
	}
	if lengthErr == nil {
		isLength := looksLikeDuration(text)
		if quantityErr != nil {
			isLength = c.Or(c.Equal(text, c.Text("0")), isLength)
			result = c.Bool(operator == "!=")
		}
		result = c.If(isLength, compareDurations(text, operator, c.Text(operand)), result)
	}
	return result
}

// numberOf rounds away the error that the approximation brings.
func numberOf(quantity resource.Quantity) float64 {
	if whole, is := quantity.AsInt64(); is {
		return float64(whole)
	}
	return math.Round(quantity.AsApproximateFloat64()*1e9) / 1e9
}

func (b builder) boundAsText(v value, operator, operand string) *c.Expr {
	matches := wildcard(operand, v)
	switch {
	case !match.IsPattern(operand) && v.Type == shape.Number:
		matches = c.False
	case !match.IsPattern(operand) && operand != "true" && operand != "false":
		matches = c.Equal(v.cel, c.Text(operand))
	case v.Type == shape.Number && len(b.elements) > 0 && matches != c.True:
		b.unsupported("the wildcard %s on a number in a foreach", operand)
	}
	switch operator {
	case "==":
		return matches
	case "!=":
		return c.Not(matches)
	}
	return c.False
}

// variablePattern takes one term, since what a variable holds would be read as a part of the pattern.
func (b builder) variablePattern(pattern string, v value) *c.Expr {
	operand, negated := strings.CutPrefix(strings.TrimSpace(pattern), "!")
	if written := variableForm.ReplaceAllString(operand, "x"); strings.ContainsAny(written, "|&<>") {
		return b.unsupported("a variable beside an operator in the pattern %s", pattern)
	}
	filled := b.template(strings.TrimSpace(operand))
	if text, is := filled.text(); is && !hasVariable(text) {
		return b.textPattern(strings.TrimSuffix(strings.TrimSpace(pattern), operand)+text, v)
	}
	if filled.errorFree != c.True || !filled.NoWildcards && !filled.writtenWildcardsOnly || isAmountLike(operand) {
		b.differs("The pattern %s is compared as text. Kyverno also reads numbers, ranges and operators in what the variable holds, "+
			"and gives an error if that is missing.", pattern)
	}
	matches := c.And(filled.errorFree, filled.test(func(filled value) *c.Expr {
		if filled.present == c.False {
			return c.False
		}
		return matchedBy(filled, v)
	}))
	if negated {
		return c.Not(matches)
	}
	return matches
}

// isAmountLike reports whether some values of its variables would make a pattern a number, a duration or a range.
func isAmountLike(pattern string) bool {
	return amountLetters.MatchString(variableForm.ReplaceAllString(pattern, ""))
}

var amountLetters = regexp.MustCompile(`^[-+.\w]*$`)
