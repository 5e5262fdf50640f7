package convert

import (
	"encoding/json"
	"fmt"
	"math"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/internal/shape"
)

// membership is one of AnyIn, AllIn, AnyNotIn and AllNotIn. Items compare as text, with wildcards on either side.
// It mirrors operator.AnyInHandler and its kin.
type membership struct{ all, negated bool }

func (m membership) of(found *c.Expr) *c.Expr {
	if m.negated {
		return c.Not(found)
	}
	return found
}

func (b builder) membership(m membership, key, other value) *c.Expr {
	text, isText := other.text()
	switch {
	case key.Type == shape.Map, other.Type == shape.Map:
		return c.False
	case isText:
		return key.byType(func(key value) *c.Expr { return b.inText(m, key, text) })
	case other.Type == shape.Text:
		return b.inUnwrittenText(m, key, other)
	case other.Type == shape.Unknown:
		asList := c.And(other.hasType(shape.List), b.membership(m, key, other.assumingType(shape.List)))
		b.differs("It looks for a key in a field whose type is not known, and finds nothing in a number or a truth value.")
		return c.If(other.hasType(shape.Text), b.inUnwrittenText(m, key, other.assumingType(shape.Text)), asList)
	case other.Type != shape.List && other.written == nil:
		return b.unsupported("a number or a truth value from the object, where an In operator wants a list")
	case other.Type != shape.List:
		// Only AnyIn and AnyNotIn take a lone value for a list, and only beside a list.
		return key.byType(func(key value) *c.Expr {
			return c.And(c.Bool(key.Type == shape.List && !m.all), b.membership(m, key, constant([]any{other.written.json})))
		})
	}
	return b.overKeys(m, key, func(key value) *c.Expr { return m.of(b.listed(key, other.assumingType(shape.List))) })
}

// overKeys applies a test to a key, or to each of a list of keys.
func (b builder) overKeys(m membership, key value, holds func(value) *c.Expr) *c.Expr {
	if items, isWritten := key.writtenList(); isWritten {
		each := make([]*c.Expr, len(items))
		for i, item := range items {
			each[i] = holds(constant(item))
		}
		if m.all {
			return c.And(each...)
		}
		return c.Or(each...)
	}
	if key.Type == shape.Unknown {
		return c.And(c.Not(key.hasType(shape.Map)), b.overKeys(m, oneOrMany(key), holds))
	}
	if key.Type != shape.List {
		return holds(key)
	}
	key = b.printedItems(key)
	if m.all {
		return b.all(key, holds)
	}
	return b.exists(key, holds)
}

// printedItems names a list, and makes text of the items whose types are not known.
func (b builder) printedItems(list value) value {
	if list.Item().Type == shape.Unknown {
		b.within(list, func(name string, item value) { list.cel = c.Map(list.cel, name, item.printedWhole()) })
		list.Shape = shape.ListOf(textShape)
	}
	list.cel = b.shortened(identifierFor(list.name, "items"), list.cel)
	return list
}

// listed tests one key against a list.
func (b builder) listed(key, list value) *c.Expr {
	if key.Type == shape.List || key.Type == shape.Map || list.Item().Type == shape.List || list.Item().Type == shape.Map {
		return b.unsupported("an In operator on lists or maps inside a list")
	}
	return b.amongItems(key, list)
}

func (b builder) amongItems(key, list value) *c.Expr {
	items, isWritten := list.writtenList()
	if !isWritten {
		return b.exists(b.printedItems(list), func(item value) *c.Expr { return b.alike(key, item) })
	}
	if key.Type == shape.Bool || key.Type == shape.Number {
		var each []*c.Expr
		for _, item := range items {
			each = append(each, b.alike(key, constant(item)))
		}
		return c.Or(each...)
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	if !key.mayBeWild() || c.Same(key.cel, c.Text("")) {
		return anyWildcard(texts, key)
	}
	written := nonNull(shape.ListOf(textShape), c.Texts(texts))
	written.name = "listed values"
	backwards := whereShort(key.cel, func(short *c.Expr) *c.Expr {
		pattern := nonNull(key.Shape, short)
		if len(texts) == 1 {
			return matchedBy(pattern, constant(texts[0]))
		}
		return b.exists(written, func(item value) *c.Expr { return matchedBy(pattern, item) })
	})
	return c.Or(anyWildcard(lists.Filter(texts, match.IsPattern), key), backwards)
}

// printsPlainly is the size from which Kyverno prints a number with an exponent.
const printsPlainly = 1e6

// alike compares two scalars as text, and takes either for a pattern.
func (b builder) alike(one, other value) *c.Expr {
	if one.written != nil {
		one, other = other, one
	}
	if other.written != nil {
		text := fmt.Sprint(other.written.json)
		number, isNumber := numberIn(text)
		switch {
		case one.Type == shape.Bool:
			return c.If(truthy(one), c.Bool(match.Name(text, "true")), c.Bool(match.Name(text, "false")))
		case one.Type == shape.Number && (match.IsPattern(text) || math.Abs(number) >= printsPlainly):
			return b.unsupported("an In operator on numbers with a wildcard, or of a million and more")
		case one.Type == shape.Number:
			return c.And(c.Bool(isNumber && fmt.Sprint(number) == text), c.Equal(one.cel, c.Number(number)))
		}
		other = constant(text)
	}
	switch {
	case !one.mayBeWild():
		return matchedBy(other, one)
	case !other.mayBeWild():
		return matchedBy(one, other)
	}
	return c.Or(matchedBy(other, one), matchedBy(one, other))
}

// inText is for a value that is a string: a pattern, a range, or a list in JSON.
func (b builder) inText(m membership, key value, text string) *c.Expr {
	ends, isRange := notation.ParseRange(text)
	isRange = isRange && !ends.Outside
	items := []string{text}
	valid := !json.Valid([]byte(text)) || json.Unmarshal([]byte(text), &items) == nil
	within := func(key value) *c.Expr {
		return c.And(b.bound(key.asKey(), ">=", ends.Low), b.bound(key.asKey(), "<=", ends.High))
	}
	switch {
	case key.Type != shape.List && isRange:
		return m.of(within(key))
	case key.Type != shape.List && !valid:
		return c.And(c.Bool(!m.negated), wildcard(text, key))
	case key.Type != shape.List:
		return m.of(c.Or(wildcard(text, key), c.In(key.printed(), c.Texts(lists.Without(items, func(item string) bool { return item == text })))))
	case isRange && m.negated && !m.all:
		return b.overKeys(m, key, func(key value) *c.Expr {
			return c.Or(b.bound(key.asKey(), "<", ends.Low), b.bound(key.asKey(), ">", ends.High))
		})
	case isRange:
		return b.overKeys(m, key, func(key value) *c.Expr { return m.of(within(key)) })
	case !valid:
		// A text that is other JSON than a list equals only a list of itself.
		isText := func(key value) *c.Expr { return c.Equal(key.printed(), c.Text(text)) }
		return c.And(c.Bool(!m.negated), c.Equal(c.Call("size", key.cel), c.Number(1)), b.overKeys(m, key, isText))
	}
	written := make([]any, len(items))
	for i, item := range items {
		written[i] = item
	}
	return b.overKeys(m, key, func(key value) *c.Expr { return m.of(b.listed(key, constant(written))) })
}

// asKey is a scalar as a range sees it, to which a truth value is text.
func (v value) asKey() value {
	if v.Type == shape.Bool {
		return nonNull(wildcardFreeText, v.printed())
	}
	return v
}
