package convert

import (
	"maps"
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/shape"
)

// value is something that a rule reads, with the conditions under which it is there.
type value struct {
	shape.Shape
	// plain reads it, and may be used only where present holds.
	plain *c.Expr
	// optional is a CEL optional that holds it, and orEmpty a list that is empty in its absence. Either may be nil.
	optional, orEmpty *c.Expr
	// present holds if it is not null. found holds if no key on the way to it is missing, which some places count as an error.
	// sound holds if working it out gives no other error.
	present, found, sound *c.Expr
	// otherwise takes its place where it is not present. It is null if this is nil.
	otherwise *value
	// written is the value itself, if the policy spells it out.
	written *literal
	// choices are all the strings that it can be, if they are few.
	choices []string
	// staticWildcards means that every wildcard in the text is one that the policy spells out.
	staticWildcards bool
	// members are those of a multiselect list. hasNulls means that it was flattened, and some of them may have been null.
	members  []value
	hasNulls bool
	// name says in a word what it is.
	name string
}

// literal is JSON as a policy has it.
type literal struct{ json any }

var (
	textShape      = shape.Shape{Type: shape.Text}
	plainTextShape = shape.Shape{Type: shape.Text, Plain: true}
	numberShape    = shape.Shape{Type: shape.Number}
	boolShape      = shape.Shape{Type: shape.Bool}
)

// certain is a value that is always there.
func certain(of shape.Shape, plain *c.Expr) value {
	return value{Shape: of, plain: plain, present: c.True, found: c.True, sound: c.True}
}

func null() value {
	return value{plain: c.Null, present: c.False, found: c.True, sound: c.True, written: &literal{}}
}

// constant turns JSON into a value. A map that is not empty has no plain form.
func constant(json any) value {
	v := null()
	switch json := json.(type) {
	case string:
		v = certain(shape.Shape{Type: shape.Text, Plain: !strings.ContainsAny(json, "*?")}, c.Text(json))
	case float64:
		v = certain(numberShape, c.Number(json))
	case bool:
		v = certain(boolShape, c.Bool(json))
	case []any:
		items, common := make([]*c.Expr, len(json)), shape.Shape{}
		for i, each := range json {
			item := constant(each)
			items[i] = item.plain
			common = shape.Shape{Type: item.Type, Plain: item.Plain && (i == 0 || common.Plain)}
		}
		v = certain(shape.ListOf(common), c.List(items...))
	case map[string]any:
		v = certain(shape.Shape{Type: shape.Map}, c.EmptyMap)
		if len(json) > 0 {
			v.plain = c.Name("<a map>")
		}
	}
	v.written = &literal{json}
	return v
}

// text is the string that the policy spells out, if the value is one.
func (v value) text() (text string, is bool) {
	if v.written != nil {
		text, is = v.written.json.(string)
	}
	return text, is
}

// sure is the value where it is known to be present.
func (v value) sure() value {
	sure := certain(v.Shape, v.plain)
	sure.written, sure.choices, sure.name = v.written, v.choices, v.name
	sure.members, sure.hasNulls, sure.staticWildcards = v.members, v.hasNulls, v.staticWildcards
	return sure
}

// as is the value where it is known to have a type.
func (v value) as(known shape.Type) value {
	v.Type = known
	return v
}

func (v value) fallback() value {
	if v.otherwise == nil {
		return null()
	}
	return *v.otherwise
}

// field reads a field as JMESPath does: that of anything but a map is null.
func (v value) field(name string) value {
	if v.present == c.False || v.Type != shape.Map && v.Type != shape.Unknown {
		none := null()
		none.found, none.sound = v.found, v.sound
		return none
	}
	if v.written != nil {
		child, has := v.written.json.(map[string]any)[name]
		written := constant(child)
		written.found = c.Bool(has)
		return written
	}
	child := value{Shape: v.Field(name), plain: c.Field(v.plain, name), sound: v.sound, name: name}
	has := c.And(v.present, c.Has(v.plain, name))
	switch {
	case v.optional != nil:
		child.optional = c.OptionalField(v.optional, name)
		has = c.Method(child.optional, "hasValue")
	case v.present == c.True && !child.Always:
		child.optional = c.OptionalField(v.plain, name)
	}
	if child.Always {
		has = v.present
	}
	child.present, child.found = has, c.And(v.found, c.Implies(v.present, has))
	if c.Same(v.found, v.present) {
		child.found = has
	}
	if child.Nullable {
		child.optional, child.present = nil, c.And(has, c.Compare(child.plain, "!=", c.Null))
	}
	return child
}

func (v value) path(names ...string) value {
	for _, name := range names {
		v = v.field(name)
	}
	return v
}

// list is the value as a list that is empty in its absence.
func (v value) list() *c.Expr {
	switch {
	case v.present == c.True:
		return v.plain
	case v.present == c.False:
		return c.List()
	case v.orEmpty != nil:
		return v.orEmpty
	case v.optional != nil:
		return c.Method(v.optional, "orValue", v.zero())
	}
	return c.If(v.present, v.plain, v.zero())
}

// zero is the empty value of the type. An unknown one is taken for a list, as only list asks for it.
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
	if v.present == c.True || v.present == c.False && v.otherwise == nil {
		return holds(v)
	}
	absent := v.fallback().test(holds)
	if v.present == c.False {
		return absent
	}
	zero := v.zero()
	if v.Type == shape.Unknown {
		zero = c.Text("")
	}
	for _, standIn := range slices.Concat([]*c.Expr{zero}, standIns) {
		if v.optional == nil && v.orEmpty == nil || !absent.Constant() || holds(certain(v.Shape, standIn)) != absent {
			continue
		}
		filled := v.sure()
		filled.plain = v.orEmpty
		if v.orEmpty == nil {
			filled.plain = c.Method(v.optional, "orValue", standIn)
		}
		if result := holds(filled); result.Count(filled.plain) <= 2 {
			return result
		}
	}
	return c.If(v.present, holds(v.sure()), absent)
}

// byType applies a test to each type that the value may have. It holds for no map.
func (v value) byType(holds func(value) *c.Expr) *c.Expr {
	isText := c.IsType(v.plain, "string")
	switch v.Type {
	case shape.Quantity, shape.IntOrText:
		return c.If(isText, holds(v.as(shape.Text)), holds(v.as(shape.Number)))
	case shape.Unknown:
		return c.Or(
			c.And(isText, holds(v.as(shape.Text))),
			c.And(c.Or(c.IsType(v.plain, "int"), c.IsType(v.plain, "double")), holds(v.as(shape.Number))),
			c.And(c.IsType(v.plain, "bool"), holds(v.as(shape.Bool))),
			c.And(c.IsType(v.plain, "list"), holds(v.as(shape.List))))
	}
	return holds(v)
}

// printed is a scalar as a string.
func (v value) printed() *c.Expr {
	if v.Type == shape.Text {
		return v.plain
	}
	return c.Call("string", v.plain)
}

func sortedKeys[T any](of map[string]T) []string { return slices.Sorted(maps.Keys(of)) }
