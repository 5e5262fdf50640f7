package convert

import (
	"slices"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/shape"
)

// orZero reads the value, and gives the empty one of its type in its absence.
func (v value) orZero() *c.Expr {
	switch {
	case v.present == c.True:
		return v.cel
	case v.present == c.False:
		return c.List()
	case v.orEmpty != nil:
		return v.orEmpty
	case v.optional != nil:
		return c.Method(v.optional, "orValue", v.zero())
	}
	return c.If(v.present, v.cel, v.zero())
}

// zero is the empty value of the type. An unknown one is taken for a list, as only loops ask for it.
func (v value) zero() *c.Expr {
	switch v.Type {
	case shape.List, shape.Unknown:
		return c.List()
	case shape.Map:
		return c.EmptyMap
	case shape.Number:
		return c.Number(0)
	case shape.Bool:
		return c.False
	}
	return c.Text("")
}

// test applies a test to the value, or to what stands in for it. Where an orValue gives the same answer as a guard, it uses that.
// The stand-ins are tried for it after the type's zero.
func (v value) test(holds func(value) *c.Expr, standIns ...*c.Expr) *c.Expr {
	if v.present == c.True || v.present == c.False && v.fallback == nil {
		return holds(v)
	}
	absent := v.fallbackOrNull().test(holds)
	if v.present == c.False {
		return absent
	}
	zero := v.zero()
	if v.Type == shape.Unknown {
		zero = c.Text("")
	}
	for _, standIn := range slices.Concat([]*c.Expr{zero}, standIns) {
		if v.optional == nil && v.orEmpty == nil || !absent.Constant() || holds(nonNull(v.Shape, standIn)) != absent {
			continue
		}
		filled := v.assumingPresent()
		filled.cel = v.orEmpty
		if v.orEmpty == nil {
			filled.cel = c.Method(v.optional, "orValue", standIn)
		}
		if result := holds(filled); result.Count(filled.cel) <= 2 {
			return result
		}
	}
	return c.If(v.present, holds(v.assumingPresent()), absent)
}

// byType applies a test to each type that the value may have. It holds for no map.
func (v value) byType(holds func(value) *c.Expr) *c.Expr {
	isText := c.IsType(v.cel, "string")
	switch v.Type {
	case shape.Quantity, shape.IntOrText:
		return c.If(isText, holds(v.assumingType(shape.Text)), holds(v.assumingType(shape.Number)))
	case shape.Unknown:
		return c.Or(
			c.And(isText, holds(v.assumingType(shape.Text))),
			c.And(c.Or(c.IsType(v.cel, "int"), c.IsType(v.cel, "double")), holds(v.assumingType(shape.Number))),
			c.And(c.IsType(v.cel, "bool"), holds(v.assumingType(shape.Bool))),
			c.And(c.IsType(v.cel, "list"), holds(v.assumingType(shape.List))))
	}
	return holds(v)
}

// printed is a scalar as a string.
func (v value) printed() *c.Expr {
	if v.Type == shape.Text {
		return v.cel
	}
	return c.Call("string", v.cel)
}

// isScalar tests a value that is present.
func (v value) isScalar() *c.Expr {
	if v.Type == shape.Unknown {
		return v.hasType(shape.Text, shape.Number, shape.Bool)
	}
	return c.Bool(v.Type != shape.List && v.Type != shape.Map)
}

// printedWhole is printed for a value that may also be null, a list or a map. Their text is one that only a wildcard matches.
func (v value) printedWhole() *c.Expr { return c.If(v.isScalar(), v.printed(), c.Text("<nil>")) }
