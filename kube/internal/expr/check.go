package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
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
	// declared are the variables whose type is known. The others are dyn.
	declared []typedVariable
}

type typedVariable struct {
	name string
	of   *cel.Type
}

// Output is what an expression gives, as far as the compiler can tell.
type Output uint8

// Kyverno wants exactly a bool of a condition, and exactly a string of a message.
const (
	OtherOutput Output = iota
	BoolOutput
	TextOutput
)

// These are what the exceptions that match tell a policy.
const allowedValues, allowedImages = "exceptions.allowedValues", "exceptions.allowedImages"

var checkingEnvironment = sync.OnceValue(func() *cel.Env {
	environment, err := celEnvironment().Extend(
		cel.Variable(allowedValues, cel.ListType(cel.StringType)), cel.Variable(allowedImages, cel.ListType(cel.StringType)))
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
	c.remember(name, output)
	return nil
}

func (c *Checker) remember(name string, of *cel.Type) {
	if !of.IsExactType(cel.DynType) && sizeOfType(of) <= largestType {
		c.declared = append(c.declared, typedVariable{name: name, of: of})
	}
}

// finding is what the compiler makes of an expression.
type finding struct {
	output *cel.Type
	err    error
	work   int
	needs  []release.Behaviour
}

type extension struct {
	environment *cel.Env
	err         error
}

// Rules share many expressions and most of their variables' types, and to extend an environment takes longer than to compile.
var (
	findings   memory[finding]
	extensions memory[extension]
)

// environmentFor declares the variables that an expression may read.
func (c *Checker) environmentFor(expression string) (*cel.Env, question, error) {
	asked := question{base: c.environment}
	if asked.base == nil {
		asked.base = checkingEnvironment()
	}
	var read []cel.EnvOption
	for _, each := range c.declared {
		if strings.Contains(expression, each.name) {
			read = append(read, cel.Variable("variables."+each.name, each.of))
			asked.declared += fmt.Sprintf("%q %s\n", each.name, each.of)
		}
	}
	extended := extensions.recall(asked, func() extension {
		environment, err := asked.base.Extend(read...)
		return extension{environment: environment, err: err}
	})
	return extended.environment, asked, extended.err
}

func (c *Checker) typeOf(expression string) (*cel.Type, error) {
	environment, asked, err := c.environmentFor(expression)
	if err != nil {
		return nil, err
	}
	asked.expression = expression
	found := findings.recall(asked, func() finding { return examine(environment, expression) })
	c.Work += found.work
	for _, lack := range found.needs {
		if !slices.Contains(c.Needs, lack) {
			c.Needs = append(c.Needs, lack)
		}
	}
	return found.output, found.err
}

func examine(environment *cel.Env, expression string) (found finding) {
	defer halted(&found.err)
	work := &budget{limit: mostWork}
	defer func() { found.work = work.spent }()
	checked, issues := work.check(environment, expression)
	if issues.Err() != nil {
		return finding{err: errors.New(issues.Errors()[0].Message)}
	}
	ast.PreOrderVisit(checked.NativeRep().Expr(), ast.NewExprVisitor(func(node ast.Expr) {
		if lack, isLater := laterNames[node.AsIdent()+node.AsCall().FunctionName()]; isLater {
			found.needs = append(found.needs, lack)
		}
	}))
	found.output = checked.OutputType()
	return found
}

// laterNames are those that the first releases with the CEL kinds do not have.
var laterNames = map[string]release.Behaviour{
	"quantity": release.LacksQuantities, "isQuantity": release.LacksQuantities,
	"semver": release.LacksQuantities, "isSemver": release.LacksQuantities,
	allowedValues: release.LacksAllowedValues,
	nowVariable:   release.LacksClock, "time.truncate": release.LacksClock,
	"regex.replace": release.LacksRegexLibrary, "regex.extract": release.LacksRegexLibrary, "regex.extractAll": release.LacksRegexLibrary,
}
