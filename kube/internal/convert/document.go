package convert

import (
	"slices"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/shape"
)

// document mirrors variables.SubstituteAll for decoded JSON that a rule writes into an object. Its cel is null where the value is.
func (b builder) document(written any) value {
	var parts []value
	var whole value
	switch written := written.(type) {
	case string:
		return b.paid(func() value { return b.template(written) }).orNull()
	case []any:
		parts = lists.Map(written, b.document)
		whole = nonNull(shape.ListOf(shape.Shape{}), c.List(ofOneType(parts)...))
	case map[string]any:
		keys := sortedKeys(written)
		parts = lists.Map(keys, func(key string) value { return b.document(written[key]) })
		var entries []c.Entry
		for i, each := range ofOneType(parts) {
			key := b.asText(b.template(keys[i]))
			entries, parts = append(entries, c.Entry{Key: key.cel, Value: each}), append(parts, key)
		}
		whole = nonNull(shape.Shape{Type: shape.Map}, c.MapOf(entries...))
	default:
		return constant(written).orNull()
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
			v.cel, whole.Shape = c.Call("dyn", v.cel), shape.Shape{}
		}
		whole.cel, whole.written = c.If(v.present, v.cel, whole.cel), nil
	}
	whole.errorFree = v.errorFree
	return whole
}

func (v value) isPlain() bool { return v.Type == shape.Text || v.Type == shape.Bool }

// ofOneType puts dyn() around values unless they are all spelled out alike, since Kyverno refuses a literal of mixed types.
func ofOneType(values []value) []*c.Expr {
	unlike := func(v value) bool { return v.written == nil || !v.isPlain() || v.Type != values[0].Type }
	mixed := len(values) > 1 && slices.ContainsFunc(values, unlike)
	return lists.Map(values, func(v value) *c.Expr {
		if mixed {
			return c.Call("dyn", v.cel)
		}
		return v.cel
	})
}
