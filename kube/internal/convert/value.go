package convert

import (
	"maps"
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/shape"
)

// value is something that a rule reads. It is not known until a request comes, so each of its facts is a condition in CEL.
//
// For any one request it is in exactly one of these states, which are tested in this order:
//
//	!errorFree   working it out is an error
//	!keysFound   a key on the way to it is missing, which some places take for an error and others for null
//	!present     it is its fallback, or null if it has none
//	otherwise    cel reads it
//
// Those three conditions and cel are never nil. No condition ends in an error where the ones before it hold.
type value struct {
	shape.Shape
	errorFree, keysFound, present *c.Expr
	// cel may be evaluated only where present holds. The shape is that of what it gives.
	cel      *c.Expr
	fallback *value
	// name says in a word what it is, for the names of variables and for reasons.
	name string
	shortForms
	foreknown
}

// shortForms read a value without a guard. Either may be nil, and whoever changes present must drop both.
type shortForms struct {
	// optional is a CEL optional that has a value exactly where present holds.
	optional *c.Expr
	// orEmpty is a list that is empty where present does not hold.
	orEmpty *c.Expr
}

// foreknown is what the policy alone tells of a value that is present. The zero value tells nothing.
type foreknown struct {
	// written is the value itself, if the policy spells it out.
	written *literal
	// choices are all the strings that it can be, if they are few.
	choices []string
	// writtenWildcardsOnly means that no wildcard in the text comes from the request.
	writtenWildcardsOnly bool
	// isGoInt marks an index or the result of compare, which Kyverno holds as an integer.
	isGoInt bool
	// pieces are those of which a text was joined.
	pieces []value
	// members are those of a multiselect list.
	members []value
	// fields are all those of a map that the policy or Kyverno puts together.
	fields map[string]value
	// keyField marks a map whose cel is a list of its values, each of which has its key in that field.
	keyField string
	// mayHoldNulls marks a flattened multiselect list. Its cel leaves out the members that are null, and Kyverno keeps them.
	mayHoldNulls bool
}

// literal is JSON as a policy has it.
type literal struct{ json any }

var (
	textShape        = shape.Shape{Type: shape.Text}
	wildcardFreeText = shape.Shape{Type: shape.Text, NoWildcards: true}
	numberShape      = shape.Shape{Type: shape.Number}
	boolShape        = shape.Shape{Type: shape.Bool}
)

// nonNull is a value that every request has.
func nonNull(of shape.Shape, cel *c.Expr) value {
	return value{Shape: of, cel: cel, present: c.True, keysFound: c.True, errorFree: c.True}
}

func null() value {
	none := nonNull(shape.Shape{}, c.Null)
	none.present, none.written = c.False, &literal{}
	return none
}

func (v value) fallbackOrNull() value {
	if v.fallback == nil {
		return null()
	}
	return *v.fallback
}

// constant turns JSON into a value.
func constant(json any) value {
	v := null()
	switch json := json.(type) {
	case string:
		v = nonNull(shape.Shape{Type: shape.Text, NoWildcards: !strings.ContainsAny(json, "*?"), NeverEmpty: json != ""}, c.Text(json))
	case float64:
		v = nonNull(shape.Shape{Type: shape.Number, Fractional: json != float64(int64(json))}, c.Number(json))
	case bool:
		v = nonNull(boolShape, c.Bool(json))
	case []any:
		v = listOf(lists.Map(json, constant))
	case map[string]any:
		fields := map[string]value{}
		for key, each := range json {
			fields[key] = constant(each)
		}
		v = recordOf(fields)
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

// field reads a field as JMESPath does: that of anything but a map is null. So may be that of a custom kind, whatever its name.
func (v value) field(name string) value {
	if v = v.otherTypesAsNull(shape.Map); v.present == c.False {
		none := null()
		none.keysFound, none.errorFree = v.keysFound, v.errorFree
		return none
	}
	if v.fields != nil || v.Field(name).Absent {
		return v.recorded(name)
	}
	child := value{Shape: v.Field(name), errorFree: v.errorFree, name: name}
	bulk := max(child.Bulk, v.cel.Bulk())
	child.cel = c.Holding(c.Field(v.cel, name), bulk)
	has := c.And(v.present, c.Has(v.cel, name))
	switch {
	case v.optional != nil:
		child.optional = c.Holding(c.OptionalField(v.optional, name), bulk)
		has = c.Method(child.optional, "hasValue")
	case v.present == c.True && !child.Always:
		child.optional = c.Holding(c.OptionalField(v.cel, name), bulk)
	}
	if child.Always {
		has = v.present
	}
	child.present, child.keysFound = has, c.And(v.keysFound, c.Implies(v.present, has))
	if c.Same(v.keysFound, v.present) {
		child.keysFound = has
	}
	if child.mayBeNull() {
		child.optional, child.present = nil, c.And(has, c.Compare(child.cel, "!=", c.Null))
	}
	return child
}

func (v value) mayBeNull() bool { return v.Nullable || v.Type == shape.Unknown && v.written == nil }

// itemOf is an item of a list, which some expression reads.
func itemOf(list value, cel *c.Expr) value {
	item := nonNull(list.Item(), cel)
	if item.Type == shape.Unknown {
		item.present = c.Compare(cel, "!=", c.Null)
	}
	return item
}

// optionalField is a field of one of CEL's variables, whose shape the caller knows.
func optionalField(of *c.Expr, name string, known shape.Shape) value {
	return nonNull(shape.MapOf(known), of).field(name)
}

func sortedKeys[T any](of map[string]T) []string { return slices.Sorted(maps.Keys(of)) }
