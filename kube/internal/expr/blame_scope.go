package expr

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
)

// tracing is one search for the fields that decided.
type tracing struct {
	run *Run
	// origins are those of the variables, by their place.
	origins map[int]origin
	// depth counts the variables that are being followed, which can read one another in a circle.
	depth int
}

// scope is a place in an expression, with the names that loops and bindings have given there.
type scope struct {
	*tracing
	check *Check
	outer *scope
	name  string
	bound ref.Val
	from  origin
	// definition is what a binding, unlike a loop, gives its name to.
	definition ast.Expr
}

func (s *scope) value(node ast.Expr) ref.Val { return s.run.part(s.check, node, s) }

func (s *scope) with(name string, value ref.Val, from origin) *scope {
	return &scope{tracing: s.tracing, check: s.check, outer: s, name: name, bound: value, from: from}
}

func (s *scope) giving(name string) *scope {
	for s != nil && s.name != name {
		s = s.outer
	}
	return s
}

// ResolveName gives an expression the value of a name.
func (s *scope) ResolveName(name string) (any, bool) {
	if giver := s.giving(name); giver != nil {
		return giver.bound, true
	}
	return s.run.ResolveName(name)
}

// Parent is nil, as ResolveName asks the outer scopes itself.
func (s *scope) Parent() interpreter.Activation { return nil }

// definitionOf finds the expression behind a variable or a binding, and where that stands.
func (s *scope) definitionOf(node ast.Expr) (ast.Expr, *scope) {
	if node.Kind() != ast.IdentKind {
		return nil, nil
	}
	if giver := s.giving(node.AsIdent()); giver != nil {
		return giver.definition, giver.outer
	}
	return s.variableNamed(node.AsIdent())
}

// mostFollowed ends a circle of variables long before the stack does.
const mostFollowed = 4096

func (s *scope) variableNamed(name string) (ast.Expr, *scope) {
	place, defined := s.run.checks.places[name]
	if s.depth++; !defined || s.run.checks.variables[place].tree == nil || s.depth > mostFollowed {
		return nil, nil
	}
	variable := s.run.checks.variables[place]
	return variable.tree.Expr(), &scope{tracing: s.tracing, check: variable}
}

func (s *scope) originOfName(name string) origin {
	if giver := s.giving(name); giver != nil {
		return giver.from
	}
	place, isVariable := s.run.checks.places[name]
	if !isVariable {
		return origin{isField: name == "object"}
	}
	if _, known := s.origins[place]; !known {
		s.origins[place] = origin{}
		if definition, within := s.variableNamed(name); definition != nil {
			s.origins[place] = within.originOf(definition)
		}
	}
	return s.origins[place]
}

// isBinding finds cel.bind and optMap, which are loops over nothing.
func isBinding(loop ast.ComprehensionExpr) bool { return loop.IterVar() == "#unused" }

// isQuantifier finds all and exists.
func isQuantifier(loop ast.ComprehensionExpr) bool {
	step := loop.LoopStep().AsCall().FunctionName()
	return step == operators.LogicalAnd || step == operators.LogicalOr
}

func (s *scope) binding(loop ast.ComprehensionExpr) *scope {
	inner := s.with(loop.AccuVar(), s.value(loop.AccuInit()), s.originOf(loop.AccuInit()))
	inner.definition = loop.AccuInit()
	return inner
}

// valuesIn lists a list's items, or a map's keys in their order.
func valuesIn(collection ref.Val) (values []ref.Val) {
	if iterable, is := collection.(traits.Iterable); is {
		for each := iterable.Iterator(); each.HasNext() == types.True; {
			values = append(values, each.Next())
		}
	}
	if collection.Type() == types.MapType {
		slices.SortFunc(values, func(a, b ref.Val) int { return strings.Compare(textOf(a), textOf(b)) })
	}
	return values
}

// itemsOf has a scope for each round of a loop.
func (s *scope) itemsOf(loop ast.ComprehensionExpr) (over origin, rounds []*scope) {
	over, collection := s.originOf(loop.IterRange()), s.value(loop.IterRange())
	values := valuesIn(collection)
	s.run.meter.spend(product(len(values), valueWork))
	for i, value := range values {
		var key ref.Val = types.Int(i)
		var from origin
		if fields, isMap := collection.(traits.Mapper); isMap {
			key, from = value, over.member(textOf(value))
			if loop.HasIterVar2() {
				value = fields.Get(key)
			}
		} else {
			from = over.item(i, len(values))
		}
		if loop.HasIterVar2() {
			rounds = append(rounds, s.with(loop.IterVar(), key, origin{}).with(loop.IterVar2(), value, from))
		} else {
			rounds = append(rounds, s.with(loop.IterVar(), value, from))
		}
	}
	return over, rounds
}

// originOfLoop follows filter and map item by item. An item that a filter keeps also depends on what made the filter keep it.
func (s *scope) originOfLoop(node ast.Expr) (built origin) {
	loop := node.AsComprehension()
	switch {
	case isBinding(loop):
		return s.binding(loop).originOf(loop.Result())
	case isQuantifier(loop):
		return s.originOfTruth(node)
	}
	over, rounds := s.itemsOf(loop)
	for _, round := range rounds {
		step, kept := loop.LoopStep(), []Cause(nil)
		if choice := step.AsCall(); choice.FunctionName() == operators.Conditional {
			if !round.offends(choice.Args()[0], false) {
				continue
			}
			step, kept = choice.Args()[1], round.blame(choice.Args()[0], false).causes
		}
		if added := addedBy(step); added != nil {
			built.items = append(built.items, round.originOf(added).alsoReading(kept))
		} else {
			built = built.alsoReading(append(kept, round.readBy(step)...))
		}
	}
	if len(built.causes()) == 0 {
		built.reads = over.causes()
	}
	return built
}

// addedBy finds the item in a step that appends one to the result.
func addedBy(step ast.Expr) ast.Expr {
	if call := step.AsCall(); call.FunctionName() == operators.Add && len(call.Args()[1].AsList().Elements()) == 1 {
		return call.Args()[1].AsList().Elements()[0]
	}
	return nil
}
