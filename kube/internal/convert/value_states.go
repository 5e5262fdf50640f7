package convert

import (
	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/shape"
)

// The methods named assuming… forget states of a value. The caller must guard what it builds, so that those states never get there.

// assumingPresent is for a place that is reached only where all three of the value's conditions hold.
func (v value) assumingPresent() value {
	there := nonNull(v.Shape, v.cel)
	there.foreknown, there.name = v.foreknown, v.name
	return there
}

// assumingKeysFound is for a place that is reached only if no key was missing. A field that cannot be null is then present.
func (v value) assumingKeysFound() value {
	if c.Same(v.keysFound, v.present) && v.present != c.False {
		return v.assumingPresent()
	}
	return v
}

// assumingNoError is for a place that is reached only if the value was worked out, though it may be null.
func (v value) assumingNoError() value {
	v.keysFound, v.errorFree = c.True, c.True
	return v
}

// assumingType is for a place that is reached only if the value has the type.
func (v value) assumingType(known shape.Type) value {
	v.Type = known
	return v
}

// The methods named …AsNull turn states of a value into null, as some part of JMESPath does. They need no guard.

// missingKeyAsNull is what ||, a comparison, a pipe, a projection and a function's argument make of a missing key.
func (v value) missingKeyAsNull() value {
	v.keysFound = c.True
	return v
}

// errorAsNull is what a filter and a flattening make of any error.
func (v value) errorAsNull() value {
	if v.errorFree != c.True {
		v.present, v.shortForms = c.And(v.errorFree, v.present), shortForms{}
	}
	return v.assumingNoError()
}

// otherTypesAsNull is what a field, an index and a projection make of a value that is no map or no list.
func (v value) otherTypesAsNull(wanted shape.Type) value {
	if v.Type != wanted && v.present != c.False {
		v.present, v.shortForms = c.And(v.present, v.hasType(wanted)), shortForms{}
	}
	return v.assumingType(wanted)
}

var celTypes = map[shape.Type][]string{
	shape.Text: {"string"}, shape.Number: {"int", "double"}, shape.Bool: {"bool"}, shape.List: {"list"}, shape.Map: {"map"},
}

// hasType tests a value that is present.
func (v value) hasType(types ...shape.Type) *c.Expr {
	var tests []*c.Expr
	for _, wanted := range types {
		tests = append(tests, c.Bool(v.Type == wanted && v.present != c.False))
		if v.Type == wanted || !v.mayBe(wanted) {
			continue
		}
		for _, name := range celTypes[wanted] {
			tests = append(tests, c.IsType(v.cel, name))
		}
	}
	return c.Or(tests...)
}
