package expr

import (
	"sync"

	"github.com/google/cel-go/cel"
)

var generatingEnvironment = sync.OnceValue(func() *cel.Env {
	generator, objects := cel.OpaqueType("generator"), cel.ListType(cel.DynType)
	environment, err := celEnvironment().Extend(cel.Variable("generator", generator), cel.Function("Apply",
		cel.MemberOverload("generator_apply_in", []*cel.Type{generator, cel.StringType, objects}, cel.BoolType),
		cel.MemberOverload("generator_apply", []*cel.Type{generator, objects}, cel.BoolType)))
	if err != nil {
		panic(err)
	}
	return environment
})

// GeneratingChecker compiles the expressions of a GeneratingPolicy.
func GeneratingChecker() Checker { return Checker{environment: generatingEnvironment()} }
