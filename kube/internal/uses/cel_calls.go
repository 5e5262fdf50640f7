package uses

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
)

// parse expands no macros, and gives nil for a text that is no expression. The parser bounds the size and the depth.
func parse(expression string) ast.Expr {
	if expression == "" {
		return nil
	}
	reader, err := parser.NewParser(parser.EnableOptionalSyntax(true))
	if err != nil {
		return nil
	}
	tree, issues := reader.Parse(common.NewTextSource(expression))
	if len(issues.GetErrors()) > 0 {
		return nil
	}
	return tree.Expr()
}

// lookupsIn finds the calls to Kyverno's resource and globalContext libraries.
func lookupsIn(expression, policyNamespace string) (lookups []Lookup) {
	if !strings.Contains(expression, "resource.") && !strings.Contains(expression, "globalContext.") {
		return nil
	}
	tree := parse(expression)
	if tree == nil {
		return nil
	}
	ast.PreOrderVisit(tree, ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() != ast.CallKind || !e.AsCall().IsMemberFunction() {
			return
		}
		call := e.AsCall()
		if lookup, known := lookupOf(call, policyNamespace); known {
			lookup.For = call.Target().AsIdent() + "." + call.FunctionName()
			lookups = append(lookups, lookup)
		}
	}))
	return lookups
}

var verbsByFunction = map[string][]string{"get": get, "list": list, "post": {"create"}}

func lookupOf(call ast.CallExpr, policyNamespace string) (Lookup, bool) {
	var args []string
	for _, arg := range call.Args() {
		args = append(args, markedArgument(arg))
	}
	library, function := call.Target().AsIdent(), strings.ToLower(call.FunctionName())
	switch {
	case library == "globalContext" && function == "get" && len(args) > 0:
		return Lookup{Entry: args[0]}, args[0] != "" && isLiteral(args[0])
	case library != "resource", verbsByFunction[function] == nil, len(args) < 2, !isLiteral(args[0]):
		return Lookup{}, false
	// A namespaced policy's calls take no namespace, and nor does a Post outside namespaces.
	case policyNamespace != "", function == "post" && len(args) == 3:
		args = slices.Insert(args, 2, policyNamespace)
	}
	args = append(args, anything, anything)
	if function != "get" || policyNamespace != "" && len(call.Args()) != 3 {
		args[3] = ""
	}
	of := match.Target{Group: plan.Ref{APIVersion: args[0]}.Group(), Resource: args[1]}
	return Lookup{Objects: Objects{Type: of}, Verbs: verbsByFunction[function]}.at(args[2], args[3])
}

func markedArgument(e ast.Expr) string {
	if text, literal := e.AsLiteral().(types.String); literal {
		return string(text)
	}
	var path []string
	for ; e.Kind() == ast.SelectKind; e = e.AsSelect().Operand() {
		path = slices.Insert(path, 0, e.AsSelect().FieldName())
	}
	switch e.AsIdent() + "." + strings.Join(path, ".") {
	case "object.metadata.namespace", "request.namespace":
		return ownNamespace
	}
	return anything
}
