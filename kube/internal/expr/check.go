package expr

import (
	"errors"
	"slices"
	"sync"

	"github.com/google/cel-go/common/ast"

	"github.com/kytop/kytop/kube/internal/release"

	"github.com/google/cel-go/cel"
)

// Checker compiles the expressions of one policy as Kyverno will, without running them.
type Checker struct {
	// Work is what all its expressions have cost.
	Work int
	// Needs are the lacks of older releases that its expressions run into.
	Needs       []release.Behaviour
	environment *cel.Env
}

// Output is what an expression gives, as far as the compiler can tell.
type Output uint8

// Kyverno wants exactly a bool of a condition, and exactly a string of a message.
const (
	OtherOutput Output = iota
	BoolOutput
	TextOutput
)

// allowedValues is what the exceptions that match tell a policy.
const allowedValues = "exceptions.allowedValues"

var checkingEnvironment = sync.OnceValue(func() *cel.Env {
	environment, err := celEnvironment().Extend(cel.Variable(allowedValues, cel.ListType(cel.StringType)))
	if err != nil {
		panic(err)
	}
	return environment
})

// Compile checks an expression, and says what it gives.
func (c *Checker) Compile(expression string) (Output, error) {
	output, err := c.typeOf(expression)
	switch {
	case err != nil:
		return OtherOutput, err
	case output.IsExactType(cel.BoolType):
		return BoolOutput, nil
	case output.IsExactType(cel.StringType):
		return TextOutput, nil
	}
	return OtherOutput, nil
}

// Declare checks a variable's expression, and lets later ones read it with its type.
func (c *Checker) Declare(name, expression string) error {
	output, err := c.typeOf(expression)
	if err != nil {
		return err
	}
	if sizeOfType(output) > largestType {
		return errTooCostly
	}
	// A variable that is not declared is dyn, and to extend an environment takes longer than most expressions.
	if output.IsExactType(cel.DynType) {
		return nil
	}
	c.environment, err = c.environment.Extend(cel.Variable("variables."+name, output))
	return err
}

func (c *Checker) typeOf(expression string) (_ *cel.Type, err error) {
	if c.environment == nil {
		c.environment = checkingEnvironment()
	}
	defer halted(&err)
	work := &budget{limit: mostWork}
	defer func() { c.Work += work.spent }()
	checked, issues := work.check(c.environment, expression)
	if issues.Err() != nil {
		return nil, errors.New(issues.Errors()[0].Message)
	}
	ast.PreOrderVisit(checked.NativeRep().Expr(), ast.NewExprVisitor(func(node ast.Expr) {
		if lack, isLater := laterNames[node.AsIdent()+node.AsCall().FunctionName()]; isLater && !slices.Contains(c.Needs, lack) {
			c.Needs = append(c.Needs, lack)
		}
	}))
	return checked.OutputType(), nil
}

// laterNames are those that the first releases with the CEL kinds do not have.
var laterNames = map[string]release.Behaviour{
	"quantity": release.LacksQuantities, "isQuantity": release.LacksQuantities,
	"semver": release.LacksQuantities, "isSemver": release.LacksQuantities,
	allowedValues: release.LacksAllowedValues,
	nowVariable:   release.LacksClock, "time.truncate": release.LacksClock,
	"regex.replace": release.LacksRegexLibrary, "regex.extract": release.LacksRegexLibrary, "regex.extractAll": release.LacksRegexLibrary,
}
