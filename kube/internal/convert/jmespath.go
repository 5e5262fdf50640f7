package convert

import (
	"fmt"
	"strings"

	jmespath "github.com/kyverno/go-jmespath"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/internal/shape"
)

type node = jmespath.ASTNode

// fieldPath lists the fields of an expression such as a.b.c, or is nil.
func fieldPath(n node) []string {
	if path, plain := notation.PlainPath(n); plain && len(path) > 0 {
		return path
	}
	return nil
}

// evaluate follows treeInterpreter.Execute in Kyverno's fork of JMESPath. The current value is nil at the top, where the variables are.
func (q *query) evaluate(n node, current *value) value {
	return q.paid(func() value { return q.evaluateNode(n, current) })
}

func (q *query) evaluateNode(n node, current *value) value {
	if path := fieldPath(n); path != nil && current == nil {
		return q.root(path)
	}
	switch n.NodeType {
	case jmespath.ASTLiteral:
		if text, isText := n.Value.(string); isText {
			return q.literalText(text)
		}
		if strings.ContainsFunc(fmt.Sprint(n.Value), isHole) {
			return q.unknown("a variable inside a list or a map that JMESPath spells out")
		}
		return constant(n.Value)
	case jmespath.ASTSubexpression, jmespath.ASTIndexExpression:
		return q.subexpression(q.evaluate(n.Children[0], current), n.Children[1])
	case jmespath.ASTPipe:
		return q.after(q.evaluateOrNull(n.Children[0], current), n.Children[1]).missingKeyAsNull()
	case jmespath.ASTOrExpression:
		return q.or(n, current)
	case jmespath.ASTAndExpression, jmespath.ASTNotExpression, jmespath.ASTComparator:
		return q.logic(n, current)
	case jmespath.ASTFunctionExpression:
		return q.function(n, current)
	case jmespath.ASTProjection:
		return q.project(q.evaluateOrNull(n.Children[0], current), nil, n.Children[1])
	case jmespath.ASTFilterProjection:
		return q.project(q.evaluate(n.Children[0], current).errorAsNull(), &n.Children[2], n.Children[1])
	case jmespath.ASTFlatten:
		return q.flatten(q.evaluate(n.Children[0], current).errorAsNull())
	case jmespath.ASTValueProjection:
		values := q.values(q.evaluate(n.Children[0], current).collapsed().errorAsNull())
		// Kyverno's fork puts a null before the values for each of them.
		values.mayHoldNulls = true
		return q.project(values, nil, n.Children[1])
	case jmespath.ASTMultiSelectHash:
		return q.hash(n, current)
	case jmespath.ASTMultiSelectList:
		return q.multiselect(n, current)
	}
	switch {
	case current == nil:
	case n.NodeType == jmespath.ASTField:
		return q.field(*current, n.Value.(string))
	case n.NodeType == jmespath.ASTCurrentNode, n.NodeType == jmespath.ASTIdentity:
		return *current
	case n.NodeType == jmespath.ASTIndex:
		return q.index(*current, n.Value.(int))
	case n.NodeType == jmespath.ASTSlice:
		return q.slice(current.collapsed(), n.Value.([]*int))
	}
	return q.unknown("JMESPath that reads all the variables at once, or has an & outside a function")
}

// literalText keeps the type of a moment that is the whole text, since only a time function can want it.
func (q *query) literalText(text string) value {
	if runes := []rune(text); len(runes) == 1 && isHole(runes[0]) && q.holes[runes[0]-firstHole].Type == shape.Timestamp {
		return q.holes[runes[0]-firstHole]
	}
	return q.filled(text)
}

// evaluateOrNull takes a missing key for null.
func (q *query) evaluateOrNull(n node, current *value) value {
	return q.evaluate(n, current).missingKeyAsNull()
}

func (q *query) field(of value, name string) value {
	if strings.ContainsFunc(name, isHole) {
		return q.entryAt(of, q.filled(name))
	}
	if of.keyField != "" {
		return q.entryAt(of, constant(name))
	}
	if of.Partial && name == "jsonPointer" {
		return q.unknown("the jsonPointer of an image")
	}
	if of.fallback != nil {
		return q.branches(of, func(branch value) value { return branch.field(name).missingKeyAsNull() })
	}
	field := of.field(name)
	if q.validObjectsOnly && field.Required && of.present == c.True {
		return field.assumingPresent()
	}
	return field
}

// after evaluates the right side of a pipe or a dot. No filter there hides an error of the left side.
func (q *query) after(left value, right node) value {
	result := q.evaluate(right, new(left.assumingNoError()))
	result.errorFree = c.And(left.errorFree, result.errorFree)
	return result
}

// subexpression does not reach its right side if a key on its left is missing.
func (q *query) subexpression(left value, right node) value {
	if fieldPath(right) != nil {
		return q.evaluate(right, &left)
	}
	if left.keysFound == c.True {
		return q.after(left, right)
	}
	reached := left.assumingKeysFound().missingKeyAsNull()
	reached.errorFree = c.True
	result := q.evaluate(right, &reached).collapsed()
	result.shortForms, result.written = shortForms{}, nil
	if result.Type == shape.List && result.present == c.True && result.members == nil &&
		left.keyField == "" && left.optional != nil && left.Type == shape.Map {
		// Where an empty map gives an empty list, no guard is needed.
		if empty := q.evaluate(right, new(constant(map[string]any{}))); c.Same(empty.cel, c.List()) {
			result.orEmpty = q.evaluate(right, new(nonNull(left.Shape, left.orZero()))).cel
		}
	}
	result.present = c.And(left.keysFound, result.present)
	result.errorFree = c.And(left.errorFree, c.Implies(left.keysFound, result.errorFree))
	result.keysFound = c.And(left.keysFound, result.keysFound)
	return result
}

// branches applies a function to a value and to what stands in for it. The function has to give something for a value that is there.
func (q *query) branches(v value, apply func(value) value) value {
	if !q.affords(0) {
		return q.unknown(tooMuchWork)
	}
	if v.present == c.True || v.present == c.False && v.fallback == nil {
		result := apply(v.assumingNoError())
		result.errorFree = c.And(v.errorFree, result.errorFree)
		return result
	}
	result, absent := apply(v.assumingPresent()), q.branches(v.fallbackOrNull(), apply)
	errorFree := c.And(v.errorFree, c.If(v.present, result.errorFree, absent.errorFree))
	switch {
	case absent.errorFree == c.False:
	case absent.present == c.False && absent.fallback == nil:
		result = either(v.present, result, absent)
	case result.present != c.True || result.fallback != nil:
		result = either(v.present, result, absent)
	case v.keyField == "" && v.fields == nil && v.standsInWith(apply, absent):
		result = apply(nonNull(v.Shape, v.orZero()))
	default:
		result.present, result.fallback, result.shortForms = v.present, &absent, shortForms{}
	}
	result.errorFree = errorFree
	return result
}

// standsInWith reports whether the empty value of a list or a map gives the same result as its absence.
func (v value) standsInWith(apply func(value) value, absent value) bool {
	return (v.Type == shape.List || v.Type == shape.Map) && absent.present == c.True && c.Same(apply(nonNull(v.Shape, v.zero())).cel, absent.cel)
}

func (q *query) or(n node, current *value) value {
	first, second := n.Children[0], n.Children[1]
	if first.NodeType == jmespath.ASTOrExpression {
		rest := node{NodeType: jmespath.ASTOrExpression, Children: []node{first.Children[1], second}}
		return q.or(node{NodeType: jmespath.ASTOrExpression, Children: []node{first.Children[0], rest}}, current)
	}
	left, right := q.evaluateOrNull(first, current).collapsed(), null()
	if current != nil || !q.isUndefined(second) {
		right = q.evaluateOrNull(second, current)
	}
	kept := left.test(truthy)
	errorFree := c.And(left.errorFree, c.Or(kept, right.errorFree))
	result := left
	switch sameType := left.Type == right.Type && left.Type != shape.Unknown && right.present == c.True; {
	case kept == c.True:
	case kept == c.False:
		result = right
	case sameType && left.Type == shape.Bool:
		result = nonNull(boolShape, c.Or(kept, truthy(right)))
	case sameType && c.Same(right.cel, left.zero()) && left.fields == nil && left.keyField == "":
		result = nonNull(left.Shape, left.orZero())
		result.name, result.NeverEmpty, result.Moment = left.name, false, false
	case left.Type == shape.Number && sameType && left.optional != nil && right.written != nil && !right.Fractional:
		result = nonNull(numberShape, c.Method(left.optional, "orValue", right.cel))
	default:
		result.present, result.fallback = kept, &right
		// An orValue can stand for the test only where the type has exactly one false value.
		if left.Type == shape.Number || left.Type == shape.Unknown {
			result.optional = nil
		}
	}
	result.errorFree = errorFree
	return result
}
