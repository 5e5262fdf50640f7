package expr

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/functions"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
)

const variablePrefix = "variables."

// Check is one compiled expression. Each of its parts can be run by itself, which is how the fields that decided are found.
type Check struct {
	source string
	// err is why it cannot be run, and there is then no tree.
	err    error
	tree   *ast.AST
	output *cel.Type
	lastID int64
	plans  map[int64]interpreter.Interpretable
}

// Compile adds an expression, which may read the variables so far.
func (c *Checks) Compile(source string) (check *Check) {
	c.work = c.work.withText(source)
	check = &Check{source: source, output: cel.DynType, plans: map[int64]interpreter.Interpretable{}}
	defer halted(&check.err)
	environment, _, err := c.checker.environmentFor(source)
	if err != nil {
		check.err = whyUncompiled(err.Error())
		return check
	}
	checked, issues := (&budget{limit: mostWork}).check(environment, source)
	if issues.Err() != nil {
		check.err = whyUncompiled(issues.Err().Error())
		return check
	}
	check.tree, check.output, check.lastID = checked.NativeRep(), checked.OutputType(), ast.MaxID(checked.NativeRep())
	ast.PostOrderVisit(check.tree.Expr(), ast.NewExprVisitor(check.adapt))
	return check
}

// adapt gives each variable a name of its own, so that it is worked out only when read, and hands the run to the calls that need it.
func (c *Check) adapt(node ast.Expr) {
	build := ast.NewExprFactory()
	name := func(into ast.Expr, name string) ast.Expr {
		into.SetKindCase(build.NewIdent(0, name))
		c.tree.SetReference(into.ID(), ast.NewIdentReference(name, nil))
		return into
	}
	switch selected, call := node.AsSelect(), node.AsCall(); {
	case node.Kind() == ast.SelectKind && !selected.IsTestOnly() && selected.Operand().AsIdent() == "variables":
		name(node, variablePrefix+selected.FieldName())
	case slices.Contains([]string{getFunction, listFunction, applyFunction}, call.FunctionName()):
		c.lastID++
		run := name(build.NewUnspecifiedExpr(c.lastID), runVariable)
		node.SetKindCase(build.NewCall(0, "@"+call.FunctionName(), append([]ast.Expr{run}, call.Args()...)...))
		delete(c.tree.ReferenceMap(), node.ID())
	}
}

func (c *Check) planFor(node ast.Expr) interpreter.Interpretable {
	if planned, known := c.plans[node.ID()]; known {
		return planned
	}
	copied := ast.NewExprFactory().CopyExpr(node)
	addMetersAfter(c.lastID, copied)
	planned, err := checkInterpreter().NewInterpretable(ast.NewCheckedAST(ast.NewAST(copied, nil), c.tree.TypeMap(), c.tree.ReferenceMap()),
		interpreter.CustomDecoratorV2(payingInPlace))
	if err != nil {
		planned = interpreter.NewConstValue(0, unknownFor("an expression that does not compile here"))
	}
	c.plans[node.ID()] = planned
	return planned
}

// checkInterpreter is shared by all the parts. A cel.Program for each would have its own table of all the functions.
var checkInterpreter = sync.OnceValue(func() interpreter.Interpreter {
	environment, standard := celEnvironment(), interpreter.NewDispatcher()
	for _, function := range environment.Functions() {
		bindings, err := function.Bindings()
		if err == nil {
			err = standard.Add(bindings...)
		}
		if err != nil {
			panic(err)
		}
	}
	all := interpreter.ExtendDispatcher(standard)
	if err := all.Add(slices.Concat(declaredOverloads(), lookupOverloads(), []*functions.Overload{optionalOr, applyOverload, matchesOverload})...); err != nil {
		panic(err)
	}
	adapter, provider := environment.CELTypeAdapter(), environment.CELTypeProvider()
	attributes := interpreter.NewAttributeFactory(environment.Container, adapter, provider)
	return interpreter.NewInterpreter(all, environment.Container, provider, adapter, attributes)
})

// optionalOr has no binding in the library, which builds it into each program.
var optionalOr = &functions.Overload{Operator: "or", NonStrict: true, Binary: func(first, second ref.Val) ref.Val {
	switch optional, is := first.(*types.Optional); {
	case !is:
		return types.MaybeNoSuchOverloadErr(first)
	case optional.HasValue():
		return first
	}
	return second
}}

// declaredOverloads say what each of Kyverno's functions would need. Only the reading of JSON is done here.
func declaredOverloads() (overloads []*functions.Overload) {
	for name, function := range declared {
		library, method, _ := strings.Cut(name, ".")
		needs := outsideData[library] + outsideData[method]
		if needs == "" {
			needs = lacksFunction(name).needs
		}
		run := func(...ref.Val) ref.Val { return unknownFor(needs) }
		if name == "json.unmarshal" {
			run = unmarshal
		}
		for i := range function.takes {
			overloads = append(overloads, &functions.Overload{Operator: fmt.Sprint(name, i), Function: run})
		}
	}
	return overloads
}

// unmarshal gives floats for numbers, as Kyverno's does.
func unmarshal(args ...ref.Val) ref.Val {
	text, isText := args[0].(types.String)
	var value any
	if !isText || json.Unmarshal([]byte(text), &value) != nil {
		return types.NewErr("it is no JSON")
	}
	return types.DefaultTypeAdapter.NativeToValue(value)
}
