package convert

import (
	"strings"
	"time"

	"github.com/blang/semver/v4"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/shape"
)

// isWord reports whether a text equals only itself: it is no pattern, number, quantity or duration.
func isWord(text string) bool {
	_, isNumber := numberIn(text)
	return !match.IsPattern(text) && !isNumber && !isQuantity(text) && !isDuration(text)
}

// equals mirrors operator.EqualHandler.
func (b builder) equals(key, other value) *c.Expr {
	text, isText := other.text()
	isWhole := func(v value) bool { return v.Type == shape.List || v.Type == shape.Map || v.Type == shape.Bool }
	if key.mayBe(shape.List, shape.Map) && other.mayBe(shape.List, shape.Map) {
		b.mindIntegers(key, other)
		b.mindOrder(key, other)
	}
	switch {
	case key.Type == shape.Duration, other.Type == shape.Duration:
		return b.unsupported("the equality of a time span")
	case isText && isWord(text), isWhole(key), isWhole(other):
		return sameValue(key, other)
	}
	identical := c.And(c.Bool(key.Type == shape.Unknown && other.Type == shape.Unknown), c.Equal(key.cel, other.cel), c.Not(c.IsType(key.cel, "string")))
	return c.Or(identical, key.byType(func(key value) *c.Expr {
		return other.byType(func(other value) *c.Expr { return equalScalars(key, other) })
	}))
}

func equalScalars(key, other value) *c.Expr {
	switch [2]shape.Type{key.Type, other.Type} {
	case [2]shape.Type{shape.Text, shape.Text}:
		return equalTexts(key, other)
	case [2]shape.Type{shape.Number, shape.Number}:
		return sameValue(key, other)
	case [2]shape.Type{shape.Number, shape.Text}:
		return compareWithNumeral(key, "==", other)
	case [2]shape.Type{shape.Text, shape.Number}:
		return c.And(looksLikeDuration(key.cel), compareDurations(key.cel, "==", inSeconds(other)))
	}
	return c.False
}

// compareWithNumeral compares a number with a string that may be one.
func compareWithNumeral(number value, operator string, numeral value) *c.Expr {
	if text, is := numeral.text(); is {
		written, isNumber := numberIn(text)
		return c.And(c.Bool(isNumber), c.Compare(number.cel, operator, c.Number(written)))
	}
	isNumeral := looksLikeNumber(numeral.cel)
	return c.And(isNumeral, c.Compare(c.Call("double", number.cel), operator, c.Call("double", numeral.cel)))
}

func inSeconds(number value) *c.Expr {
	if number.written != nil {
		return seconds(number.written.json.(float64))
	}
	return c.Plus(c.Call("string", c.Call("int", number.cel)), c.Text("s"))
}

// equalTexts keeps Kyverno's habit that a key which is a quantity equals only another quantity, and matches no wildcard.
func equalTexts(key, other value) *c.Expr {
	matches := matchedBy(other, key)
	switch text, isWritten := other.text(); {
	case isWritten && (isQuantity(text) || isDuration(text)):
		matches = c.False
	case isWritten && !quantityLetters.MatchString(text):
	case other.mayBeWild():
		matches = c.And(matches, c.Not(c.Call("isQuantity", key.cel)))
	}
	return c.Or(matches,
		c.And(c.Call("isQuantity", key.cel), c.Call("isQuantity", other.cel), compareQuantities(key.cel, "==", other.cel)),
		c.And(looksLikeDuration(key.cel), looksLikeDuration(other.cel), compareDurations(key.cel, "==", other.cel)))
}

var mirrored = map[string]string{">": "<", ">=": "<=", "<": ">", "<=": ">="}

// ordered mirrors operator.NumericOperatorHandler.
func (b builder) ordered(key value, operator string, other value) *c.Expr {
	if other.Type == shape.Duration {
		key, operator, other = other, mirrored[operator], key
	}
	if key.Type == shape.Duration {
		return b.spanAgainst(key, operator, other)
	}
	return key.byType(func(key value) *c.Expr {
		return other.byType(func(other value) *c.Expr {
			switch [2]shape.Type{key.Type, other.Type} {
			case [2]shape.Type{shape.Number, shape.Number}:
				return c.Compare(key.cel, operator, other.cel)
			case [2]shape.Type{shape.Number, shape.Text}:
				return numberAgainstText(key, operator, other)
			case [2]shape.Type{shape.Text, shape.Number}:
				return numberAgainstText(other, mirrored[operator], key)
			case [2]shape.Type{shape.Text, shape.Text}:
				return orderedTexts(key, operator, other)
			}
			return c.False
		})
	})
}

func (b builder) spanAgainst(span value, operator string, other value) *c.Expr {
	text, isText := other.text()
	switch {
	case isText && isDuration(text):
		return c.Compare(span.cel, operator, c.Call("duration", other.cel))
	case isText:
		b.note("Kyverno cannot read %s as a duration, so that condition is always false, and the new one is too.", text)
		return c.False
	case other.Type == shape.Number:
		return c.Compare(span.cel, operator, c.Call("duration", inSeconds(other)))
	}
	return b.unsupported("a time span compared with a value from the object")
}

// numberAgainstText takes the number for seconds if the text is a duration.
func numberAgainstText(number value, operator string, text value) *c.Expr {
	if written, is := text.text(); is && isDuration(written) {
		length, _ := time.ParseDuration(written)
		return c.Compare(c.Call("int", number.cel), operator, c.Number(length.Seconds()))
	}
	return c.Or(compareWithNumeral(number, operator, text),
		c.And(looksLikeDuration(text.cel), compareDurations(inSeconds(number), operator, text.cel)))
}

// orderedTexts tries durations, quantities, a number of seconds against a duration, and versions.
func orderedTexts(key value, operator string, other value) *c.Expr {
	keyIsLength, otherIsLength := looksLikeDuration(key.cel), looksLikeDuration(other.cel)
	bothQuantities := c.And(c.Call("isQuantity", key.cel), c.Call("isQuantity", other.cel))
	asSeconds := inSeconds(nonNull(numberShape, c.Call("double", key.cel)))
	keyIsNumber := looksLikeNumber(key.cel)
	versions := c.Compare(c.Method(c.Call("semver", key.cel), "compareTo", c.Call("semver", other.cel)), operator, c.Number(0))
	return c.Or(
		c.And(bothQuantities, compareQuantities(key.cel, operator, other.cel)),
		// Two texts that are both quantities and durations, such as 5m, are in the same order either way.
		c.And(otherIsLength, keyIsLength, compareDurations(key.cel, operator, other.cel)),
		c.And(otherIsLength, c.Not(c.Call("isQuantity", other.cel)), keyIsNumber, compareDurations(asSeconds, operator, other.cel)),
		c.And(isVersion(other), isVersion(key), versions))
}

func isVersion(v value) *c.Expr {
	if text, is := v.text(); is || v.cel.Literal() {
		_, err := semver.Parse(text)
		return c.Bool(err == nil && !strings.HasPrefix(text, "v"))
	}
	return c.Call("isSemver", v.cel)
}
