package convert

import (
	"fmt"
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

// failingUnless is a function's result, which is an error where an argument has the wrong type.
func (v value) failingUnless(typesFit *c.Expr) value {
	if typesFit == c.False {
		return failure()
	}
	v.errorFree = c.And(typesFit, v.errorFree)
	return v
}
