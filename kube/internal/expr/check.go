package expr

import (
	"errors"

	"github.com/google/cel-go/cel"
)

// Checker compiles the expressions of one policy as Kyverno will, without running them.
type Checker struct{ environment *cel.Env }

// Output is what an expression gives, as far as the compiler can tell.
type Output uint8

// Kyverno wants exactly a bool of a condition, and exactly a string of a message.
const (
	OtherOutput Output = iota
	BoolOutput
	TextOutput
)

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
	if err == nil {
		c.environment, err = c.environment.Extend(cel.Variable("variables."+name, output))
	}
	return err
}

func (c *Checker) typeOf(expression string) (*cel.Type, error) {
	if c.environment == nil {
		c.environment = celEnvironment()
	}
	checked, issues := c.environment.Compile(expression)
	if issues.Err() != nil {
		return nil, errors.New(issues.Errors()[0].Message)
	}
	return checked.OutputType(), nil
}
