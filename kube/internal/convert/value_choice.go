package convert

import (
	"reflect"
	"slices"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/shape"
)

// loose hides the type of an expression from the compiler, which would refuse to compare or join it with another.
func loose(expression *c.Expr) *c.Expr {
	if expression.IsCall("dyn") {
		return expression
	}
	return c.Call("dyn", expression)
}

// collapsed has no fallback: its cel reads that too.
func (v value) collapsed() value {
	if v.fallback == nil {
		return v
	}
	whole := either(v.present, v.assumingPresent(), *v.fallback)
	whole.errorFree, whole.keysFound = v.errorFree, v.keysFound
	return whole
}

// either is one value where a condition holds, and else the other. Their errors and missing keys are the caller's business.
func either(condition *c.Expr, one, other value) (whole value) {
	one, other = one.collapsed().assumingNoError(), other.collapsed().assumingNoError()
	switch {
	case condition == c.True:
		return one
	case condition == c.False:
		return other
	case other.present == c.False:
		whole = one.assumingPresent()
	case one.present == c.False:
		whole = other.assumingPresent()
	case one.keyField != "" && other.isEmpty():
		whole = one.assumingPresent()
		whole.cel = c.If(condition, one.cel, c.List())
	default:
		first := one.cel
		if one.Type != shape.Unknown && (one.Type != other.Type || !one.isPlain() && !other.isEmpty()) {
			first = loose(first)
		}
		whole = nonNull(commonShape(one, other), c.If(condition, first, other.cel))
		whole.name, whole.isGoInt = one.name, one.isGoInt || other.isGoInt
	}
	whole.present, whole.written = c.If(condition, one.present, other.present), nil
	return whole
}

func (v value) isEmpty() bool { return c.Same(v.cel, c.List()) || v.cel == c.EmptyMap }

func commonShape(one, other value) shape.Shape {
	switch {
	case one.Type != other.Type:
	case one.Type == shape.List && other.isEmpty():
		return one.Shape
	case one.Type == shape.Map && other.isEmpty() && one.Item().Type != shape.Unknown:
		return one.Shape
	}
	return commonOf(one.Shape, other.Shape)
}

func commonOf(one, other shape.Shape) (common shape.Shape) {
	switch {
	case reflect.DeepEqual(one, other):
		return one
	case one.Type == shape.List && other.Type == shape.List:
		common = shape.ListOf(commonOf(one.Item(), other.Item()))
	case one.Type == other.Type:
		common.Type = one.Type
	}
	common.NoWildcards, common.NeverEmpty = one.NoWildcards && other.NoWildcards, one.NeverEmpty && other.NeverEmpty
	common.Fractional, common.Unordered = one.Fractional || other.Fractional, one.Unordered || other.Unordered
	common.Partial, common.Built = one.Partial || other.Partial, mayBeBuilt(one) || mayBeBuilt(other)
	return common
}

func isScalar(of shape.Shape) bool {
	return of.Type != shape.Unknown && of.Type != shape.List && of.Type != shape.Map
}

func mayBeBuilt(of shape.Shape) bool {
	return of.Built || of.Type == shape.List && !isScalar(of.Item())
}

// commonItem keeps the fields that the items of two lists from an object have in common.
func commonItem(one, other shape.Shape) shape.Shape {
	if common := shape.Either(one, other); common.Type != shape.Unknown {
		return common
	}
	return commonOf(one, other)
}

// ofCommonShape writes values as the entries of one literal, in which a null stands for any that is missing.
func ofCommonShape(values []value) (entries []*c.Expr, common shape.Shape) {
	values = lists.Map(values, value.collapsed)
	for i, each := range values {
		if common = commonOf(common, each.Shape); i == 0 {
			common = each.Shape
		}
	}
	if slices.ContainsFunc(values, func(v value) bool { return v.present != c.True }) {
		common = shape.Shape{Partial: common.Partial, Built: mayBeBuilt(common)}
	}
	common.Always, common.Required = false, false
	return lists.Map(values, func(v value) *c.Expr {
		if v.cel.Literal() && common.Type != shape.Unknown && !common.Fractional {
			return v.cel
		}
		if common.Type == shape.Text {
			return c.Call("string", v.cel)
		}
		return c.If(v.present, loose(v.cel), loose(c.Null))
	}), common
}

func listOf(items []value) value {
	entries, common := ofCommonShape(items)
	return nonNull(shape.ListOf(common), c.List(entries...))
}

// recordOf is a map whose keys are known. The caller has made sure that its fields are free of errors.
func recordOf(fields map[string]value) value {
	keys := sortedKeys(fields)
	values, common := ofCommonShape(lists.Map(keys, func(key string) value { return fields[key] }))
	record := nonNull(shape.MapOf(common), c.EmptyMap)
	if len(keys) > 0 {
		entries := make([]c.Entry, len(keys))
		for i, key := range keys {
			entries[i] = c.Entry{Key: c.Text(key), Value: values[i]}
		}
		record.cel = c.MapOf(entries...)
	}
	record.fields, record.Built = fields, len(keys) > 0
	return record
}

// recorded reads a field of a record.
func (v value) recorded(name string) value {
	child, has := v.fields[name]
	if !has {
		child = null()
		child.keysFound = c.False
	}
	keysFound := c.And(v.keysFound, c.Implies(v.present, child.keysFound))
	if v.present != c.True {
		child = either(v.present, child, null())
	}
	child.keysFound, child.errorFree = keysFound, v.errorFree
	return child
}
