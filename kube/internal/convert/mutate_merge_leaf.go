package convert

import (
	"slices"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/shape"
)

// removal may find the key gone already in a foreach, and then puts it back first.
func (m merger) removal(at place, there *c.Expr) []change {
	if m.shared {
		return append(at.set(c.Null), at.removed()...)
	}
	return onlyIf(there, at.removed())
}

func (m merger) leaf(written any) value {
	if text, isText := written.(string); isText {
		return m.paid(func() value { return m.template(text) })
	}
	return constant(written)
}

// leafInto sets a scalar, or merges what a variable holds. A null removes the field.
func (m merger) leafInto(v value, at place, there *c.Expr, kind listKind) []change {
	if v.notNull() == c.False {
		return m.removal(at, there)
	}
	filled := v.assumingPresent()
	if v.fallback != nil {
		filled = v.orNull()
	}
	filled.cel = m.shortened(at.name, filled.cel)
	var edits []change
	switch isMap := filled.Type == shape.Map || at.Type == shape.Map && filled.Type == shape.Unknown; {
	case isMap && at.Type == shape.Map && slices.Contains([]shape.Type{shape.Text, shape.Quantity}, at.Item().Type):
		edits = m.entriesInto(filled, at)
	case kind.keyed && at.present != c.False:
		edits = m.itemsInto(filled, at, kind.keys)
	case isMap, at.Type == shape.Unknown && filled.Type == shape.Unknown:
		if at.present != c.False {
			m.differs("Where the variable for %s holds a map, Kyverno merges it into the field. The new policy replaces the field.", at.name)
		}
		fallthrough
	default:
		edits = at.set(keepingQuotes(filled, at.value))
	}
	return eitherEdits(v.notNull(), edits, m.removal(at, there))
}

// keepingQuotes follows kyaml, in which a number or a bool that replaces a string becomes a string.
func keepingQuotes(v, old value) *c.Expr {
	if v.Type == shape.Text || v.Type == shape.List || v.Type == shape.Map || old.Type == shape.Quantity || old.present == c.False {
		return v.cel
	}
	wasText := c.And(old.present, old.hasType(shape.Text), v.isScalar())
	if wasText == c.False {
		return v.cel
	}
	return c.If(wasText, c.Dyn(c.Call("string", v.cel)), v.cel)
}

// entriesInto merges a map of strings that a variable holds, such as labels.
func (m merger) entriesInto(entries value, at place) (edits []change) {
	keys := nonNull(shape.ListOf(textShape), entries.cel)
	keys.name = "names"
	m.within(keys, func(name string, key value) {
		each, entry := at.at(key), c.Index(entries.cel, key.cel)
		isSet := c.Or(c.Bool(entries.Item().Type != shape.Unknown), c.Compare(entry, "!=", c.Null))
		edits = editLoop{list: entries.cel, item: name, filter: c.True}.around(eitherEdits(isSet, each.set(entry), m.removal(each, each.present)))
	})
	return append(onlyIf(c.Compare(c.Call("size", entries.cel), ">", c.Number(0)), at.made(c.EmptyMap)), edits...)
}
