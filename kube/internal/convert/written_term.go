package convert

import (
	"maps"
	"regexp"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/shape"
)

// term is a part of an author's condition. Here present holds where evaluating it is no error, and only a path has a cel of any use.
func (g *guarding) term(e ast.Expr) value {
	switch e.Kind() {
	case ast.LiteralKind:
		known := map[string]shape.Shape{types.StringType.TypeName(): textShape, types.BoolType.TypeName(): boolShape, types.IntType.TypeName(): numberShape}
		return computed(known[e.AsLiteral().Type().TypeName()])
	case ast.ListKind:
		items := g.terms(e.AsList().Elements())
		g.baffled = g.baffled || len(e.AsList().OptionalIndices()) > 0
		return computed(shape.ListOf(lists.First(items).Shape), items...)
	case ast.MapKind:
		g.baffled = g.baffled || e.AsMap().Size() > 0
		return computed(shape.Shape{Type: shape.Map})
	case ast.IdentKind:
		return g.variable(e.AsIdent())
	case ast.SelectKind:
		return g.child(e.AsSelect().Operand(), e.AsSelect().FieldName())
	}
	return g.call(e)
}

func (g *guarding) terms(all []ast.Expr) []value {
	values := make([]value, len(all))
	for i, each := range all {
		values[i] = g.term(each)
	}
	return values
}

// computed can be evaluated wherever its operands can.
func computed(of shape.Shape, operands ...value) value {
	result := nonNull(of, c.Null)
	for _, each := range operands {
		result.present = c.And(result.present, each.present)
	}
	return result
}

func (g *guarding) giveUp() value {
	g.baffled = true
	return computed(shape.Shape{})
}

func (g *guarding) variable(name string) value {
	if item, isItem := g.items[name]; isItem {
		return computed(item)
	}
	switch name {
	case "request":
		return nonNull(shape.Shape{Type: shape.Map}, celRequest)
	case "oldObject":
		return g.oldResource()
	case "object":
		object := nonNull(g.objectShape(), celObject)
		object.present = c.Not(g.operationIn(match.Delete))
		return object
	}
	return g.giveUp()
}

func (g *guarding) child(parent ast.Expr, name string) value {
	switch path := dottedPath(parent) + "." + name; path {
	case "request.kind", "request.resource", "request.userInfo":
		return computed(shape.Shape{Type: shape.Map})
	case "request.operation", "request.userInfo.username", "request.kind.group", "request.kind.version", "request.kind.kind",
		"request.resource.group", "request.resource.version", "request.resource.resource":
		return computed(textShape)
	case "request.userInfo.groups":
		return computed(shape.ListOf(textShape))
	case "request.dryRun":
		return computed(boolShape)
	case "request.namespace":
		return g.namespace()
	case "request.name", "request.subResource":
		return optionalField(celRequest, name, textShape)
	}
	return g.field(g.term(parent), name)
}

// field knows nothing of the parts of what is computed, or of a field that may be null or have several types.
func (g *guarding) field(parent value, name string) value {
	known := parent.Field(name)
	if parent.cel == c.Null || known.Nullable || celTypes[known.Type] == nil {
		return g.giveUp()
	}
	// Even where it is never there, its own fields have their shapes.
	child := parent.field(name)
	child.Shape, child.written = known, nil
	if child.present == c.False {
		child.cel = c.Field(parent.cel, name)
	}
	return child
}

// optionalChain reads a path such as a.?b[?'c']. Only the part before the first ? has to be there.
func (g *guarding) optionalChain(e ast.Expr) (end value, readable *c.Expr, isOptional bool) {
	var parent ast.Expr
	var name string
	isWritten, function := true, e.AsCall().FunctionName()
	switch {
	case e.Kind() == ast.SelectKind:
		parent, name = e.AsSelect().Operand(), e.AsSelect().FieldName()
	case function == operators.OptSelect, function == operators.OptIndex, function == operators.Index:
		parent = e.AsCall().Args()[0]
		name, isWritten = textOf(e.AsCall().Args()[1])
	default:
		return value{}, nil, false
	}
	g.baffled = g.baffled || !isWritten
	if before, readable, isOptional := g.optionalChain(parent); isOptional {
		return g.field(before, name), readable, true
	}
	if function != operators.OptSelect && function != operators.OptIndex {
		return value{}, nil, false
	}
	return g.child(parent, name), c.Or(c.Bool(parent.Kind() == ast.IdentKind), g.term(parent).present), true
}

func (g *guarding) call(e ast.Expr) value {
	call := e.AsCall()
	function, args := call.FunctionName(), call.Args()
	switch {
	case function == operators.Index:
		if key, isWritten := textOf(args[1]); isWritten {
			return g.child(args[0], key)
		}
	case (function == "orValue" || function == "hasValue") && call.IsMemberFunction():
		return g.unwrapped(call)
	case (function == operators.All || function == operators.Exists) && len(args) == 2 && call.IsMemberFunction():
		return g.loop(call)
	case function == "matches" && len(args) == 1:
		pattern, isWritten := textOf(args[0])
		if _, err := regexp.Compile(pattern); !isWritten || err != nil {
			return g.giveUp()
		}
	}
	if call.IsMemberFunction() {
		args = slices.Concat([]ast.Expr{call.Target()}, args)
	}
	operands := g.terms(args)
	result, total := resultOf(function, operands)
	// Comparing costs little, and searching a long text may cost more than CEL allows.
	searchesBulk := (function == "matches" || function == "contains") && len(operands) > 0 && operands[0].cel.Bulk() > 0
	if !total || searchesBulk {
		return g.giveUp()
	}
	return computed(result, operands...)
}

// resultOf reports whether a function gives a result for any operands of these types.
func resultOf(function string, operands []value) (result shape.Shape, total bool) {
	all := func(wanted shape.Type) bool {
		return lists.All(operands, func(v value) bool { return v.Type == wanted })
	}
	switch function {
	case operators.Equals, operators.NotEquals:
		return boolShape, true
	case operators.In:
		return boolShape, operands[1].Type == shape.List || operands[1].Type == shape.Map && operands[0].Type == shape.Text
	case operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals:
		return boolShape, all(shape.Number) || all(shape.Text)
	case operators.LogicalNot, operators.LogicalAnd, operators.LogicalOr:
		// Within a term, an && that would hide an error is not followed.
		return boolShape, all(shape.Bool) && computed(boolShape, operands...).present == c.True
	case "startsWith", "endsWith", "contains", "matches":
		return boolShape, all(shape.Text)
	case "lowerAscii", "upperAscii":
		return textShape, all(shape.Text)
	case "size":
		return numberShape, all(shape.Text) || all(shape.List) || all(shape.Map)
	}
	return shape.Shape{}, false
}

func (g *guarding) unwrapped(call ast.CallExpr) value {
	end, readable, isOptional := g.optionalChain(call.Target())
	if !isOptional {
		return g.giveUp()
	}
	result := computed(boolShape)
	if standIns := g.terms(call.Args()); len(standIns) > 0 {
		g.baffled = g.baffled || standIns[0].Type != end.Type || standIns[0].present != c.True
		result = computed(end.Shape)
	}
	result.present = readable
	return result
}

// loop takes a body that cannot end in an error.
func (g *guarding) loop(call ast.CallExpr) value {
	list, outer := g.term(call.Target()), g.items
	g.items = maps.Clone(outer)
	g.items[call.Args()[0].AsIdent()] = list.Item()
	body := g.term(call.Args()[1])
	g.items = outer
	if list.Type != shape.List || body.Type != shape.Bool || body.present != c.True {
		return g.giveUp()
	}
	return computed(boolShape, list)
}
