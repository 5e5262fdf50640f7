package convert

import (
	"regexp"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/shape"
)

// unary and binary are the functions that test the types of their arguments themselves.
func (q *query) unary(name string, arg value) value {
	var result value
	accepted := []shape.Type{shape.Text}
	switch name {
	case "length":
		accepted, result = []shape.Type{shape.Text, shape.List, shape.Map}, nonNull(numberShape, c.Call("size", arg.cel))
	case "keys":
		accepted, result = []shape.Type{shape.Map}, q.keys(arg)
		result.name, result.Unordered = "fields", true
	case "values":
		accepted, result = []shape.Type{shape.Map}, q.values(arg.assumingType(shape.Map))
	case "to_upper":
		result = recased(arg, "upperAscii", strings.ToUpper)
	case "to_lower":
		result = recased(arg, "lowerAscii", strings.ToLower)
	case "to_string":
		return q.asText(arg)
	case "type":
		q.mindIntegers(arg, arg)
		return typeName(arg)
	case "to_number":
		q.mindIntegers(arg, arg)
		return toNumber(arg)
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
		switch {
		case name == "pattern_match":
		case err != nil:
			return q.unknown("a regular expression that is not valid")
		case !patternIsWritten:
			q.mayErr("a variable gives a regular expression that is not valid")
		}
		q.mindIntegers(second, second)
		matches := c.Method(second.printed(), "matches", first.cel)
		if name == "pattern_match" {
			matches = matchedBy(first.assumingType(shape.Text), second)
		}
		return nonNull(boolShape, matches).failingUnless(c.And(first.hasType(shape.Text), second.hasType(textOrNumber...)))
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
