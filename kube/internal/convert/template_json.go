package convert

import (
	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/shape"
	"github.com/kytop/kytop/kube/plan"
)

// inJSON is a value as Kyverno writes it into a text, if it is no string.
func (b builder) inJSON(v value) value {
	if v.written != nil && v.present.Constant() {
		return constant(string(plan.Value(v.written.json)))
	}
	return nonNull(shape.Shape{Type: shape.Text, NoWildcards: v.Type == shape.Number, NeverEmpty: true}, b.marshalled(v))
}

// marshalled takes apart what CEL has built. Within that, Kyverno's json.marshal fails on a map, and makes a 0 of a null.
func (b builder) marshalled(v value) *c.Expr {
	if v = v.collapsed(); v.present == c.False || !b.affords(0) {
		return c.Text("null")
	}
	if b.mindWhole(v); v.Unordered {
		b.differs(randomOrder)
	}
	text := c.Call("json.marshal", v.cel)
	switch {
	case v.written != nil:
		text = c.Text(string(plan.Value(v.written.json)))
	case v.fields != nil:
		var entries []*c.Expr
		for _, key := range sortedKeys(v.fields) {
			entries = append(entries, c.Plus(c.Text(string(plan.Value(key))+":"), b.marshalled(v.fields[key])))
		}
		text = withCommas("{", entries, "}")
	case v.members != nil:
		var items []*c.Expr
		for _, member := range v.members {
			items = append(items, b.marshalled(member))
		}
		text = withCommas("[", items, "]")
	case v.Type == shape.List && !isScalar(v.Item()):
		b.within(v, func(name string, item value) {
			text = eachWithCommas("[", c.Map(v.cel, name, b.marshalled(item)), "]")
		})
	case v.Type == shape.Map && v.Built && !isScalar(v.Item()):
		b.within(nonNull(shape.ListOf(textShape), c.List()), func(name string, key value) {
			entry := c.Plus(c.Call("json.marshal", key.cel), c.Text(":"), b.marshalled(itemOf(v, c.Index(v.cel, key.cel))))
			text = eachWithCommas("{", c.Map(loose(c.Method(c.Keys(v.cel), "sort")), name, entry), "}")
		})
	case v.Type == shape.Unknown && v.Built:
		b.differs("It writes as JSON what JMESPath has put together. CEL fails on a map deep inside that, and writes a null there as 0.")
	}
	return c.If(v.present, text, c.Text("null"))
}

func withCommas(start string, parts []*c.Expr, end string) *c.Expr {
	joined := []*c.Expr{c.Text(start)}
	for i, part := range parts {
		if i > 0 {
			joined = append(joined, c.Text(","))
		}
		joined = append(joined, part)
	}
	return c.Plus(append(joined, c.Text(end))...)
}

func eachWithCommas(start string, texts *c.Expr, end string) *c.Expr {
	return c.Plus(c.Text(start), c.Method(texts, "join", c.Text(",")), c.Text(end))
}
