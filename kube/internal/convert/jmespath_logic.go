package convert

import (
	"fmt"

	jmespath "github.com/kyverno/go-jmespath"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/shape"
)

// truthy is JMESPath's test of a value that is there.
func truthy(v value) *c.Expr {
	if v.present == c.False {
		return c.False
	}
	switch v.Type {
	case shape.Number, shape.Timestamp, shape.Duration:
		return c.True
	case shape.Bool:
		return asCondition(v.cel)
	case shape.List, shape.Map:
		return c.Compare(c.Call("size", v.cel), ">", c.Number(0))
	case shape.Unknown:
		var differs []*c.Expr
		for _, empty := range []*c.Expr{c.Text(""), c.False, c.List(), c.EmptyMap} {
			differs = append(differs, c.Compare(v.cel, "!=", empty))
		}
		return c.And(differs...)
	}
	if v.choices != nil {
		return c.True
	}
	return c.Compare(v.cel, "!=", c.Text(""))
}

// asCondition compares a field with true, since the compiler does not know that it is a bool.
func asCondition(truth *c.Expr) *c.Expr {
	if truth.Boolean() {
		return truth
	}
	return c.Equal(truth, c.True)
}

// truth is a condition, which says nothing unless it is errorFree.
type truth struct{ yes, errorFree *c.Expr }

// truth tests an expression as a filter does.
func (q *query) truth(n node, current *value) truth {
	switch n.NodeType {
	case jmespath.ASTNotExpression:
		inner := q.truth(n.Children[0], current)
		return truth{yes: c.Not(inner.yes), errorFree: inner.errorFree}
	case jmespath.ASTAndExpression:
		left, right := q.truth(n.Children[0], current), q.truth(n.Children[1], current)
		return truth{yes: c.And(left.yes, right.yes), errorFree: c.And(left.errorFree, c.Implies(left.yes, right.errorFree))}
	case jmespath.ASTOrExpression:
		left, right := q.truth(n.Children[0], current), q.truth(n.Children[1], current)
		return truth{yes: c.Or(left.yes, right.yes), errorFree: c.And(left.errorFree, c.Or(left.yes, right.errorFree))}
	case jmespath.ASTComparator:
		return q.comparator(n, current)
	}
	v := q.evaluateOrNull(n, current)
	return truth{yes: v.test(truthy), errorFree: v.errorFree}
}

// logic is a condition as a value. That is a bool unless an && gives its operand, or an ordering gives null.
func (q *query) logic(n node, current *value) value {
	tested := q.truth(n, current)
	result := nonNull(boolShape, tested.yes)
	switch {
	case n.NodeType == jmespath.ASTAndExpression:
		left, right := q.evaluateOrNull(n.Children[0], current), q.evaluate(n.Children[1], current)
		if left.Type != shape.Bool || right.Type != shape.Bool || left.present != c.True || right.present != c.True {
			goesOn := left.test(truthy)
			result = either(goesOn, right, left)
			result.keysFound = c.Implies(goesOn, right.keysFound)
		}
	case n.NodeType == jmespath.ASTComparator && isOrdering(n):
		for _, child := range n.Children {
			isNumber := q.evaluateOrNull(child, current).test(func(v value) *c.Expr { return v.hasType(shape.Number) })
			result.present = c.And(result.present, isNumber)
		}
	}
	result.errorFree = tested.errorFree
	return result
}

var comparators = map[string]string{"tEQ": "==", "tNE": "!=", "tLT": "<", "tLTE": "<=", "tGT": ">", "tGTE": ">="}

func comparatorOf(n node) string { return comparators[fmt.Sprint(n.Value)] }

func isOrdering(n node) bool { return comparatorOf(n) != "==" && comparatorOf(n) != "!=" }

func (q *query) comparator(n node, current *value) truth {
	left, right := q.evaluateOrNull(n.Children[0], current), q.evaluateOrNull(n.Children[1], current)
	q.mindIntegers(left, right)
	q.mindOrder(left, right)
	compare := func(left, right value) *c.Expr {
		switch {
		case left.present == c.False || right.present == c.False:
			return c.Bool(!isOrdering(n) && left.present == right.present)
		case isOrdering(n):
			return left.byType(func(left value) *c.Expr {
				return right.byType(func(right value) *c.Expr {
					return c.And(c.Bool(left.Type == shape.Number && right.Type == shape.Number), c.Compare(left.cel, comparatorOf(n), right.cel))
				})
			})
		}
		return sameValue(left, right)
	}
	yes := left.test(func(left value) *c.Expr { return right.test(func(right value) *c.Expr { return compare(left, right) }) })
	if comparatorOf(n) == "!=" {
		yes = c.Not(yes)
	}
	return truth{yes: yes, errorFree: c.And(left.errorFree, right.errorFree)}
}

// sameValue is plain equality, which the compiler refuses for values whose types it knows to differ.
func sameValue(left, right value) *c.Expr {
	fixed := func(v value) bool {
		return v.Type != shape.Unknown && v.Type != shape.Quantity && v.Type != shape.IntOrText
	}
	switch {
	case fixed(left) && fixed(right) && left.Type != right.Type:
		return c.False
	case left.Type == shape.Number && right.Type == shape.Number && (left.Fractional || right.Fractional) && !left.cel.Literal():
		return c.Equal(loose(left.cel), right.cel)
	case left.cel.Boolean() && right.cel.Constant():
		return c.If(right.cel, left.cel, c.Not(left.cel))
	}
	return c.Equal(left.cel, right.cel)
}
