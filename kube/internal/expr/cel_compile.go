package expr

import (
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
)

const (
	// largestType bounds the type of a variable, which the next one could double.
	largestType = 64
	// parseWork is what the parser takes for each byte.
	parseWork = 32
)

// check is Compile, paid for in advance. The library's checker cannot be stopped, and takes minutes on some expressions.
func (b *budget) check(environment *cel.Env, expression string) (*cel.Ast, *cel.Issues) {
	b.spend(product(parseWork, len(expression)))
	parsed, issues := environment.Parse(expression)
	if issues.Err() != nil {
		return nil, issues
	}
	b.spend(checkingWork(ast.NavigateAST(parsed.NativeRep())))
	return environment.Check(parsed)
}

// checkingWork follows the checker, which at each node copies what it has found out about every generic call.
func checkingWork(root ast.NavigableExpr) int {
	nodes, generic, computedKeys := 0, 0, 0
	ast.PostOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) {
		nodes++
		switch e.Kind() {
		case ast.CallKind:
			if !slices.Contains([]string{operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot}, e.AsCall().FunctionName()) {
				generic++
			}
		case ast.ListKind:
			generic++
		case ast.MapKind:
			generic++
			if entries := e.AsMap().Entries(); len(entries) > 0 && entries[0].AsMapEntry().Key().Kind() != ast.LiteralKind {
				computedKeys++
			}
		}
	}))
	// It writes types out in full, and a map with a computed key can double one.
	const plainDepth, mostDoublings = 8, 24
	typeSize := (1 + typeDepth(root)/plainDepth) << min(computedKeys, mostDoublings)
	return product(product(nodes, generic), product(typeSize, typeSize))
}

// typeDepth bounds how deep the lists, maps and optionals in an expression's type are nested.
func typeDepth(e ast.NavigableExpr) (depth int) {
	for _, child := range e.Children() {
		if e.Kind() == ast.ComprehensionKind {
			// Each part of a loop can wrap what the part before it gave.
			depth += typeDepth(child)
		} else {
			depth = max(depth, typeDepth(child))
		}
	}
	if e.Kind() == ast.ListKind || e.Kind() == ast.MapKind || e.Kind() == ast.CallKind && e.AsCall().FunctionName() == "of" {
		depth++
	}
	return depth
}

func sizeOfType(of *cel.Type) int {
	size := 1
	for _, parameter := range of.Parameters() {
		size += sizeOfType(parameter)
	}
	return size
}
