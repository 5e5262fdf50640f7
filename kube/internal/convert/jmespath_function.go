package convert

import (
	"fmt"
	"regexp"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/shape"
)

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
	case left.cel.Boolean() && right.cel.Constant():
		return c.If(right.cel, left.cel, c.Not(left.cel))
	}
	return c.Equal(left.cel, right.cel)
}

// failure is what a function gives for an argument of the wrong type.
func failure() value {
	failed := null()
	failed.errorFree = c.False
	return failed
}

// function applies one of the functions that policies commonly use.
func (q *query) function(n node, current *value) value {
	name := n.Value.(string)
	args := make([]value, len(n.Children))
	for i, child := range n.Children {
		args[i] = q.evaluateOrNull(child, current)
	}
	switch len(args) {
	case 0:
		if name == "time_now_utc" || name == "time_now" {
			return nonNull(shape.Shape{Type: shape.Timestamp}, now())
		}
	case 1:
		return q.branches(args[0], func(arg value) value { return q.unary(name, arg) })
	case 2:
		return q.branches(args[0], func(first value) value {
			return q.branches(args[1], func(second value) value { return q.binary(name, first, second) })
		})
	case 3:
		if layout, is := args[0].text(); name == "time_since" && is && layout == "" {
			return q.branches(args[1], func(start value) value {
				return q.branches(args[2], func(end value) value { return q.between(start, end) })
			})
		}
	}
	return q.unknown("the JMESPath function %s", name)
}

func (v value) mayBe(types ...shape.Type) bool {
	for _, t := range types {
		either := (v.Type == shape.Quantity || v.Type == shape.IntOrText) && (t == shape.Text || t == shape.Number)
		if v.present != c.False && (v.Type == t || v.Type == shape.Unknown || either) {
			return true
		}
	}
	return false
}

func (q *query) unary(name string, arg value) value {
	var result value
	accepted := []shape.Type{shape.Text}
	switch name {
	case "length":
		accepted, result = []shape.Type{shape.Text, shape.List, shape.Map}, nonNull(numberShape, c.Call("size", arg.cel))
	case "keys":
		accepted, result = []shape.Type{shape.Map}, nonNull(shape.ListOf(wildcardFreeText), c.Keys(arg.cel))
		result.name, result.Unordered = "fields", true
	case "values":
		accepted, result = []shape.Type{shape.Map}, q.values(arg.assumingType(shape.Map))
	case "to_upper":
		result = recased(arg, "upperAscii", strings.ToUpper)
	case "to_lower":
		result = recased(arg, "lowerAscii", strings.ToLower)
	case "to_string":
		return q.asText(arg)
	case "to_array":
		if arg.present == c.False {
			return constant([]any{nil})
		}
		return q.toArray(arg)
	case "sort":
		accepted, result = []shape.Type{shape.List}, nonNull(arg.Shape, c.Call("dyn", c.Method(arg.cel, "sort"))).assumingType(shape.List)
		result.name, result.Unordered = arg.name, false
		q.mindIntegers(arg, arg)
	default:
		return q.unknown("the JMESPath function %s", name)
	}
	return result.failingUnless(arg.hasType(accepted...))
}

// failingUnless is a function's result, which is an error where an argument has the wrong type.
func (v value) failingUnless(typesFit *c.Expr) value {
	if typesFit == c.False {
		return failure()
	}
	v.errorFree = c.And(typesFit, v.errorFree)
	return v
}

func recased(arg value, method string, change func(string) string) value {
	if text, is := arg.text(); is {
		return constant(change(text))
	}
	return nonNull(arg.Shape, c.Method(arg.cel, method)).assumingType(shape.Text)
}

func (q *query) toArray(arg value) value {
	switch arg.Type {
	case shape.List:
		return arg
	case shape.Unknown:
		return oneOrMany(arg)
	}
	return nonNull(shape.ListOf(arg.Shape), c.List(arg.cel))
}

func (q *query) binary(name string, first, second value) value {
	pattern, patternIsWritten := first.text()
	switch name {
	case "contains":
		return q.contains(first, second)
	case "starts_with", "ends_with", "split":
		method := map[string]string{"starts_with": "startsWith", "ends_with": "endsWith", "split": "split"}[name]
		result := nonNull(boolShape, c.Method(first.cel, method, second.cel))
		if name == "split" {
			result.Shape, result.name = shape.ListOf(shape.Shape{Type: shape.Text, NoWildcards: first.NoWildcards}), "parts"
		}
		return result.failingUnless(c.And(first.hasType(shape.Text), second.hasType(shape.Text)))
	case "regex_match", "pattern_match":
		_, err := regexp.Compile(pattern)
		if !patternIsWritten || name == "regex_match" && err != nil {
			return q.unknown("%s with a pattern that is not written out, or not valid", name)
		}
		q.mindIntegers(second, second)
		matches := c.Method(second.printed(), "matches", first.cel)
		if name == "pattern_match" {
			matches = wildcard(pattern, second)
		}
		return nonNull(boolShape, matches).failingUnless(second.hasType(shape.Text, shape.Number))
	case "time_diff":
		return q.between(first, second)
	}
	return q.unknown("the JMESPath function %s", name)
}

func (q *query) contains(whole, part value) value {
	q.mindIntegers(whole, part)
	inText := c.And(part.hasType(shape.Text), c.Method(whole.cel, "contains", part.cel))
	inList := c.And(c.Bool(sameValue(nonNull(whole.Item(), whole.cel), part) != c.False), c.In(part.cel, whole.cel))
	if items, isList := whole.writtenList(); isList && part.written != nil {
		inList = c.False
		for _, item := range items {
			inList = c.Or(inList, c.Bool(c.Same(constant(item).cel, part.cel)))
		}
	}
	switch {
	case !whole.mayBe(shape.Text, shape.List):
		return failure()
	case whole.Type == shape.List:
		return nonNull(boolShape, inList)
	case whole.Type == shape.Unknown:
		return nonNull(boolShape, c.If(c.IsType(whole.cel, "string"), inText, inList)).failingUnless(whole.hasType(shape.Text, shape.List))
	}
	return nonNull(boolShape, inText).failingUnless(whole.hasType(shape.Text))
}

func (v value) writtenList() (items []any, is bool) {
	if v.written != nil {
		items, is = v.written.json.([]any)
	}
	return items, is
}

func now() *c.Expr { return c.Call("time.now") }

// between is the time from one moment to another. An empty text for the end means now.
func (q *query) between(start, end value) value {
	moment := func(v value) *c.Expr {
		if text, is := v.text(); is && text == "" {
			return now()
		}
		if v.Type == shape.Timestamp {
			return v.cel
		}
		return c.Call("timestamp", v.cel)
	}
	if start.present == c.False || end.present == c.False {
		return failure()
	}
	if text, is := start.text(); is && text == "" {
		return failure()
	}
	return nonNull(shape.Shape{Type: shape.Duration}, c.Minus(moment(end), moment(start)))
}
