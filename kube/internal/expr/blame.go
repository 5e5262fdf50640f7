package expr

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/kytop/kytop/kube/internal/notation"
)

// Blame finds the fields of the object that keep a check from being true. It finds none if that takes too much work.
func (r *Run) Blame(check *Check) (causes []Cause) {
	if check.tree == nil {
		return nil
	}
	top := &scope{tracing: &tracing{run: r, origins: map[int]origin{}}, check: check}
	_, _ = r.guarded(func() ref.Val {
		causes = Merged(top.blame(check.tree.Expr(), true).causes)
		return nil
	})
	return causes
}

// fault is why a condition is not as wanted.
type fault struct {
	causes []Cause
	// hopeless means that no change of the object would mend it, as when it depends on the operation.
	hopeless bool
}

func faultOf(causes []Cause) fault { return fault{causes: causes, hopeless: len(causes) == 0} }

// offends holds for an error too, and not for what is unknown.
func (s *scope) offends(node ast.Expr, wanted bool) bool {
	value := s.value(node)
	return !types.IsUnknown(value) && value != types.Bool(wanted)
}

// blame takes a condition that offends.
func (s *scope) blame(node ast.Expr, wanted bool) fault {
	if definition, within := s.definitionOf(node); definition != nil {
		return within.blame(definition, wanted)
	}
	if node.Kind() == ast.ComprehensionKind {
		return s.blameLoop(node, wanted)
	}
	switch call := node.AsCall(); call.FunctionName() {
	case operators.LogicalNot:
		return s.blame(call.Args()[0], !wanted)
	case operators.LogicalAnd, operators.LogicalOr:
		return s.blameOperands(node, wanted)
	case operators.Conditional:
		return s.blameChoice(call.Args(), wanted)
	case operators.Equals, operators.NotEquals:
		return s.blameComparison(node, wanted == (call.FunctionName() == operators.Equals))
	case operators.In:
		return s.blameMembership(call.Args()[0], call.Args()[1], wanted)
	}
	return faultOf(s.originOf(node).wanting(types.Bool(wanted)))
}

func (s *scope) blameOperands(node ast.Expr, wanted bool) fault {
	operator := node.AsCall().FunctionName()
	needsAll := wanted == (operator == operators.LogicalAnd)
	var faults []fault
	for _, operand := range chained(node, operator) {
		if s.offends(operand, wanted) && (needsAll || !isGuard(operand)) {
			faults = append(faults, s.blame(operand, wanted))
		}
	}
	if needsAll {
		return together(faults)
	}
	return either(faults)
}

func chained(node ast.Expr, operator string) (operands []ast.Expr) {
	if node.AsCall().FunctionName() != operator {
		return []ast.Expr{node}
	}
	for _, each := range node.AsCall().Args() {
		operands = append(operands, chained(each, operator)...)
	}
	return operands
}

// isGuard finds where a converted policy asks whether its rule applies, which is no part of what the rule wants.
func isGuard(node ast.Expr) bool {
	if call := node.AsCall(); call.FunctionName() == operators.LogicalNot {
		return slices.Contains([]string{variablePrefix + notation.Applies, variablePrefix + notation.InScope}, call.Args()[0].AsIdent())
	}
	return false
}

func (s *scope) blameChoice(args []ast.Expr, wanted bool) fault {
	chosen, isTruth := s.value(args[0]).(types.Bool)
	taken := branch(args, bool(chosen))
	if isTruth {
		if found := s.blame(taken, wanted); len(found.causes) > 0 {
			return found
		}
	}
	found := s.blame(args[0], !bool(chosen))
	// To keep a test from being made is no way to pass it.
	if !isTruth || literalOf(taken) == nil {
		found.causes = withoutWants(found.causes)
	}
	return found
}

func branch(args []ast.Expr, condition bool) ast.Expr {
	if condition {
		return args[1]
	}
	return args[2]
}

func (s *scope) blameComparison(node ast.Expr, wantsEqual bool) fault {
	sides := node.AsCall().Args()
	for i, side := range sides {
		switch literal := literalOf(sides[1-i]).(type) {
		case nil:
		case types.Bool:
			return s.blame(side, wantsEqual == bool(literal))
		default:
			if wantsEqual {
				return faultOf(s.originOf(side).wanting(literal))
			}
		}
	}
	return faultOf(s.readBy(sides...))
}

// literalOf is nil for anything that has to be worked out.
func literalOf(node ast.Expr) ref.Val {
	if call := node.AsCall(); call.FunctionName() == "optional.of" || call.FunctionName() == "dyn" {
		return literalOf(call.Args()[0])
	}
	if node.Kind() == ast.LiteralKind {
		return node.AsLiteral()
	}
	return nil
}

func (s *scope) blameMembership(item, holder ast.Expr, wanted bool) fault {
	if choices := holder.AsList().Elements(); wanted && len(choices) == 1 && literalOf(choices[0]) != nil {
		return faultOf(s.originOf(item).wanting(literalOf(choices[0])))
	}
	from := s.originOf(holder)
	if key, isText := s.value(item).(types.String); isText && from.isField && s.value(holder).Type() == types.MapType {
		return faultOf(append(from.member(string(key)).presence(), s.readBy(item)...))
	}
	if values := valuesIn(s.value(holder)); !wanted && len(values) > 0 && len(from.items) == len(values) {
		found := s.readBy(item)
		for i, value := range values {
			if value.Equal(s.value(item)) == types.True {
				found = append(found, from.items[i].causes()...)
			}
		}
		return faultOf(found)
	}
	return faultOf(append(s.readBy(item), from.causes()...))
}

func (s *scope) blameLoop(node ast.Expr, wanted bool) fault {
	loop := node.AsComprehension()
	if isBinding(loop) {
		return s.binding(loop).blame(loop.Result(), wanted)
	}
	if !isQuantifier(loop) {
		return faultOf(s.originOf(node).causes())
	}
	step := loop.LoopStep().AsCall()
	over, items := s.itemsOf(loop)
	needsAll := wanted == (step.FunctionName() == operators.LogicalAnd)
	if len(items) == 0 || !needsAll && over.isField && items[0].bound.Type() != types.MapType {
		return faultOf(over.causes())
	}
	var faults []fault
	for _, item := range items {
		if test := step.Args()[1]; item.offends(test, wanted) {
			found := item.blame(test, wanted)
			if len(found.causes) == 0 {
				found = faultOf(item.from.causes())
			}
			faults = append(faults, found)
		}
	}
	if needsAll {
		return together(faults)
	}
	return oneItemOf(faults)
}
