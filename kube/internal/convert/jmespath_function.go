package convert

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	jmespath "github.com/kyverno/go-jmespath"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/shape"
)

// failure is what a function gives for an argument of the wrong type.
func failure() value {
	failed := null()
	failed.errorFree = c.False
	return failed
}

// builtin is a function of JMESPath. It is applied to arguments that are there, and that have one of the types which it takes.
type builtin struct {
	takes [][]shape.Type
	apply func(q *query, args []value) value
}

var (
	aText, aNumber = []shape.Type{shape.Text}, []shape.Type{shape.Number}
	aList, aMap    = []shape.Type{shape.List}, []shape.Type{shape.Map}
	textOrNumber   = []shape.Type{shape.Text, shape.Number}
)

func taking(types ...[]shape.Type) [][]shape.Type { return types }

// function applies one of the functions that policies commonly use.
func (q *query) function(n node, current *value) value {
	name := n.Value.(string)
	if slices.ContainsFunc(n.Children, func(child node) bool { return child.NodeType == jmespath.ASTExpRef }) {
		return q.byExpression(name, n.Children, current)
	}
	if name == splicedJSON && len(n.Children) == 1 && holeForm.MatchString(fmt.Sprint(n.Children[0].Value)) {
		return q.spliced(q.holeAt(holeForm.FindString(fmt.Sprint(n.Children[0].Value))).assumingNoError())
	}
	args := lists.Map(n.Children, func(child node) value { return q.evaluateOrNull(child, current) })
	if !strings.HasPrefix(name, "time_") {
		args = lists.Map(args, q.withoutTimeTypes)
	}
	for _, family := range []map[string]builtin{textFunctions, numberFunctions, mapFunctions, timeFunctions} {
		if known, is := family[name]; is && len(known.takes) == len(args) {
			return q.overBranches(args, nil, func(args []value) value { return q.checked(known, args) })
		}
	}
	switch {
	case name == "not_null" && len(args) > 0:
		return firstNotNull(args)
	case name == "merge" && len(args) > 0:
		merge := builtin{takes: slices.Repeat(taking(aMap), len(args)), apply: (*query).merge}
		return q.overBranches(args, nil, func(args []value) value { return q.checked(merge, args) })
	case len(args) == 1:
		return q.branches(args[0], func(arg value) value { return q.unary(name, arg) })
	case len(args) == 2:
		return q.overBranches(args, nil, func(args []value) value { return q.binary(name, args[0], args[1]) })
	}
	return q.unknown("the JMESPath function %s", name)
}

// overBranches is branches for several values.
func (q *query) overBranches(open, settled []value, apply func([]value) value) value {
	if len(open) == 0 {
		return apply(settled)
	}
	return q.branches(open[0], func(arg value) value { return q.overBranches(open[1:], append(slices.Clip(settled), arg), apply) })
}

func (q *query) checked(function builtin, args []value) value {
	args, typesFit := slices.Clone(args), c.True
	for i, types := range function.takes {
		if args[i].Type == shape.Timestamp || args[i].Type == shape.Duration {
			continue
		}
		if slices.Contains(types, shape.Number) {
			q.mindIntegers(args[i], args[i])
		}
		if typesFit = c.And(typesFit, args[i].hasType(types...)); len(types) == 1 {
			args[i] = args[i].assumingType(types[0])
		}
	}
	if typesFit == c.False {
		return failure()
	}
	return function.apply(q, args).failingUnless(typesFit)
}

func firstNotNull(args []value) value {
	result := null()
	for _, arg := range slices.Backward(args) {
		arg, errorFree := arg.collapsed(), c.And(arg.errorFree, result.errorFree)
		result = either(arg.present, arg.assumingPresent(), result)
		result.errorFree = errorFree
	}
	return result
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
