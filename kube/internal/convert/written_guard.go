package convert

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/parser"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/shape"
)

// guardedCondition is an author's condition at admission. It ends in an error where neither holds, and those two never do.
type guardedCondition struct{ yes, no *c.Expr }

func (g guardedCondition) negated() guardedCondition { return guardedCondition{yes: g.no, no: g.yes} }

// and is CEL's, in which false on either side hides an error on the other.
func (g guardedCondition) and(other guardedCondition) guardedCondition {
	return guardedCondition{yes: c.And(g.yes, other.yes), no: c.Or(g.no, other.no)}
}

func testWhere(readable, holds *c.Expr) guardedCondition {
	return guardedCondition{yes: c.And(readable, holds), no: c.And(readable, c.Not(holds))}
}

// guarding is one walk over a condition.
type guarding struct {
	builder
	places *ast.SourceInfo
	// items are the variables of the enclosing macros.
	items map[string]shape.Shape
	// baffled is set by a function or a field whose errors are not known.
	baffled bool
}

// guarded knows the comparisons and the text functions on the request and on fields of known types. It reports false for anything else.
func (b builder) guarded(source string) (condition guardedCondition, known bool) {
	tree, parses := parseCEL(source)
	if !parses || !b.affords(len(source)*stepEffort) {
		return guardedCondition{}, false
	}
	g := guarding{builder: b, places: tree.SourceInfo(), items: map[string]shape.Shape{}}
	condition = g.condition(tree.Expr())
	return condition, !g.baffled
}

func (b builder) neverErrs(source string) bool {
	for _, operation := range b.operations {
		one := b
		one.operations = []string{operation}
		if condition, known := one.guarded(source); !known || !c.Always(c.Or(condition.yes, condition.no)) {
			return false
		}
	}
	return true
}

func (g *guarding) condition(e ast.Expr) guardedCondition {
	call := e.AsCall()
	args := call.Args()
	switch function := call.FunctionName(); {
	case function == operators.LogicalNot:
		return g.condition(args[0]).negated()
	case function == operators.LogicalAnd:
		return g.condition(args[0]).and(g.condition(args[1]))
	case function == operators.LogicalOr:
		return g.condition(args[0]).negated().and(g.condition(args[1]).negated()).negated()
	case function == operators.Has && len(args) == 1 && args[0].Kind() == ast.SelectKind:
		return g.has(args[0].AsSelect().Operand(), args[0].AsSelect().FieldName())
	case function == operators.In && g.isMap(args[1]):
		if key, isWritten := textOf(args[0]); isWritten {
			entries := g.term(args[1])
			return testWhere(entries.present, g.field(entries, key).present)
		}
	}
	if holds := g.aboutOperation(e); holds != nil {
		return testWhere(c.True, holds)
	}
	test := g.term(e)
	source, err := parser.Unparse(e, g.places, parser.WrapOnOperators())
	g.baffled = g.baffled || err != nil || test.Type != shape.Bool
	return testWhere(test.present, c.Verbatim(source))
}

// has is false of an object that is absent, but the way to a deeper field must be there.
func (g *guarding) has(parent ast.Expr, name string) guardedCondition {
	of := g.term(parent)
	if parent.Kind() == ast.IdentKind {
		return testWhere(c.True, g.child(parent, name).present)
	}
	return testWhere(of.present, g.child(parent, name).present)
}

func (g *guarding) isMap(e ast.Expr) bool {
	trial := *g
	return trial.term(e).Type == shape.Map
}

// aboutOperation folds a test of request.operation, which is what tells whether there is an object. It is nil for any other.
func (g *guarding) aboutOperation(e ast.Expr) *c.Expr {
	function, args := e.AsCall().FunctionName(), e.AsCall().Args()
	if !slices.Contains([]string{operators.Equals, operators.NotEquals, operators.In}, function) || dottedPath(args[0]) != "request.operation" {
		return nil
	}
	named := args[1:]
	if function == operators.In {
		named = args[1].AsList().Elements()
	}
	var wanted []string
	for _, each := range named {
		text, isWritten := textOf(each)
		if !isWritten {
			return nil
		}
		wanted = append(wanted, text)
	}
	switch {
	case wanted == nil:
		return nil
	case function == operators.NotEquals:
		return c.Not(g.operationIn(wanted...))
	}
	return g.operationIn(wanted...)
}

func dottedPath(e ast.Expr) string {
	if e.Kind() == ast.SelectKind {
		return dottedPath(e.AsSelect().Operand()) + "." + e.AsSelect().FieldName()
	}
	return e.AsIdent()
}
