package convert

import (
	"slices"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/shape"
)

// document mirrors variables.SubstituteAll for decoded JSON that a rule writes into an object. Its cel is null where the value is.
func (b builder) document(written any) value { return b.documentWith(written, b.template) }

// documentWith reads each string and each key with a function.
func (b builder) documentWith(written any, read func(text string) value) value {
	part := func(inner any) value { return b.documentWith(inner, read) }
	var parts []value
	var whole value
	switch written := written.(type) {
	case string:
		return b.paid(func() value { return read(written) }).orNull()
	case []any:
		parts = lists.Map(written, part)
		whole = nonNull(shape.ListOf(shape.Shape{}), c.List(ofOneType(parts)...))
	case map[string]any:
		keys := sortedKeys(written)
		parts = lists.Map(keys, func(key string) value { return part(written[key]) })
		var entries []c.Entry
		for i, each := range ofOneType(parts) {
			key := b.asText(read(keys[i]))
			entries, parts = append(entries, c.Entry{Key: key.cel, Value: each}), append(parts, key)
		}
		whole = nonNull(shape.Shape{Type: shape.Map}, c.MapOf(entries...))
	default:
		return constant(written).orNull()
	}
	if !b.affords(c.Length(whole.cel)) {
		return b.unknown(tooMuchWork)
	}
	whole.errorFree = c.And(lists.Map(parts, func(part value) *c.Expr { return part.errorFree })...)
	return whole
}

// orNull has a cel that may be evaluated wherever the value is free of errors.
func (v value) orNull() value {
	if v.present == c.True {
		return v
	}
	whole := nonNull(shape.Shape{}, c.Null)
	if v.fallback != nil {
		whole = v.fallback.orNull()
	}
	if v.present != c.False {
		if v.Type != whole.Type || !v.isPlain() {
			v.cel, whole.Shape = c.Dyn(v.cel), shape.Shape{}
		}
		whole.NoWildcards = whole.NoWildcards && v.NoWildcards
		whole.cel, whole.foreknown = c.If(v.present, v.cel, whole.cel), foreknown{}
	}
	whole.errorFree = v.errorFree
	return whole
}

func (v value) isPlain() bool { return v.Type == shape.Text || v.Type == shape.Bool }

// ofOneType puts dyn() around values unless they are all spelled out alike, since Kyverno refuses a literal of mixed types.
func ofOneType(values []value) []*c.Expr {
	unlike := func(v value) bool {
		return v.cel.LiteralType() == "" || v.cel.LiteralType() != values[0].cel.LiteralType()
	}
	mixed := len(values) > 1 && slices.ContainsFunc(values, unlike)
	return lists.Map(values, func(v value) *c.Expr {
		if mixed {
			return c.Dyn(v.cel)
		}
		return v.cel
	})
}
