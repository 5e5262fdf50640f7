package convert

import (
	"encoding/json"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/shape"
)

// listInJSON is a text read as a list of texts, with the test for whether it is one. That is how a ConfigMap holds a list.
func listInJSON(text value) (list value, isList *c.Expr) {
	if written, isWritten := text.text(); isWritten {
		var items []string
		isList = c.Bool(json.Unmarshal([]byte(written), &items) == nil)
		return constant(lists.Map(items, func(item string) any { return item })), isList
	}
	list = nonNull(shape.ListOf(textShape), c.Call("json.unmarshal", text.cel))
	list.name = text.name
	return list, c.Method(c.Method(text.cel, "trim"), "startsWith", c.Text("["))
}

// mayHoldJSON reports whether a text can be a list in JSON that the release can read. Names and labels have no brackets.
func (b builder) mayHoldJSON(text value) bool {
	return !text.NoWildcards && !b.mayLack(release.LacksDataLibraries)
}

// inUnwrittenText is inText for a string that comes with the request or from a call.
func (b builder) inUnwrittenText(m membership, key, text value) *c.Expr {
	if c.Length(text.cel) > longEnoughToName {
		text.cel = b.namedOnce(b.aboutObject("listed"), text.cel)
	}
	asPattern := b.overKeys(m, key, func(key value) *c.Expr { return m.of(matchedBy(text, key)) })
	if !b.mayHoldJSON(text) {
		b.differs("It looks for a key in a string from the request. Kyverno would also read that as a range or as a list in JSON.")
		return asPattern
	}
	b.differs("It looks for a key in a string, which the new policy reads as a list in JSON if it starts with [, and else as a pattern. " +
		"Kyverno would also read a range such as 1-9, and finds both operators false of other JSON, such as a number.")
	list, isList := listInJSON(text)
	asList := b.overKeys(m, key, func(each value) *c.Expr {
		// A lone key is not matched against wildcards there.
		if key.isScalar() == c.True {
			return m.of(c.In(each.printed(), list.cel))
		}
		return m.of(b.listed(each, list))
	})
	return c.If(isList, asList, asPattern)
}

// strictMembership mirrors operator.InHandler and NotInHandler. They match a list of keys without wildcards, and want a text to be a list.
func (b builder) strictMembership(m membership, key, other value) *c.Expr {
	return key.byType(func(key value) *c.Expr {
		return other.byType(func(other value) *c.Expr {
			switch {
			case key.Type == shape.Map, other.Type != shape.List && other.Type != shape.Text:
				return c.False
			case key.Type == shape.List:
				return b.listStrictlyIn(m, key, other)
			case other.Type == shape.List:
				return b.membership(m, key, other)
			}
			list, isList := b.strictListIn(other)
			matches, isListed := matchedBy(other, key), c.In(key.printed(), list.cel)
			if m.negated {
				return c.And(c.Not(matches), isList, c.Not(isListed))
			}
			return c.Or(matches, c.And(isList, isListed))
		})
	})
}

func (b builder) strictListIn(text value) (list value, isList *c.Expr) {
	if text.written == nil && text.NoWildcards {
		return constant([]any{}), c.False
	}
	if text.written == nil {
		b.mayErr("a text that starts with [ is no list in JSON")
	}
	return listInJSON(text)
}

func (b builder) listStrictlyIn(m membership, keys, other value) *c.Expr {
	if keys.Item().Type != shape.Text && !keys.isEmpty() {
		b.differs("In and NotIn make Kyverno fail the request on a list of keys that are not all strings. The new policy compares them.")
	}
	var fits *c.Expr
	list, isAlone := other, c.False
	if other.Type == shape.Text {
		list, fits = b.strictListIn(other)
		isAlone = c.Equal(loose(keys.cel), c.List(other.cel))
	} else {
		fits = b.all(list, func(item value) *c.Expr { return item.hasType(shape.Text) })
	}
	return c.Or(isAlone, c.And(fits, m.of(b.all(keys, func(key value) *c.Expr { return c.In(loose(key.cel), list.cel) }))))
}

// orderedDurations mirrors operator.DurationOperatorHandler, to which a number is so many seconds.
func orderedDurations(key value, operator string, other value) *c.Expr {
	length := func(v value) value {
		switch v.Type {
		case shape.Number:
			return nonNull(shape.Shape{Type: shape.Duration}, c.Call("duration", inSeconds(v)))
		case shape.Text, shape.Duration:
			return span(v)
		}
		return failure()
	}
	return key.byType(func(key value) *c.Expr {
		return other.byType(func(other value) *c.Expr {
			left, right := length(key), length(other)
			return c.And(left.errorFree, right.errorFree, c.Compare(left.cel, operator, right.cel))
		})
	})
}
