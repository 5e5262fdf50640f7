package expr

import (
	"sync"

	"github.com/google/cel-go/cel"
)

// ImageChecker is a Checker for the expressions of an ImageValidatingPolicy.
func ImageChecker() Checker { return Checker{environment: verifyingEnvironment()} }

// ReferenceChecker is a Checker for those of its matchImageReferences.
func ReferenceChecker() Checker { return Checker{environment: referenceEnvironment()} }

var verifyingEnvironment = extendedOnce(
	cel.Variable("images", cel.MapType(cel.StringType, cel.ListType(cel.StringType))),
	cel.Variable("attestors", cel.MapType(cel.StringType, cel.DynType)),
	cel.Variable("attestations", cel.MapType(cel.StringType, cel.StringType)),
	registryFunction("verifyImageSignatures", cel.IntType, cel.StringType, cel.ListType(cel.DynType)),
	registryFunction("verifyAttestationSignatures", cel.IntType, cel.StringType, cel.StringType, cel.ListType(cel.DynType)),
	registryFunction("extractPayload", cel.DynType, cel.StringType, cel.StringType),
)

var referenceEnvironment = extendedOnce(cel.Variable("ref", cel.StringType))

// registryFunction can be compiled and not run, since it would ask a registry.
func registryFunction(name string, result *cel.Type, arguments ...*cel.Type) cel.EnvOption {
	return cel.Function(name, cel.Overload(name, arguments, result))
}

func extendedOnce(options ...cel.EnvOption) func() *cel.Env {
	return sync.OnceValue(func() *cel.Env {
		environment, err := celEnvironment().Extend(options...)
		if err != nil {
			panic(err)
		}
		return environment
	})
}
