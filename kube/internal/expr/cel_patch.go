package expr

import (
	"errors"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/ext"
	"k8s.io/apiserver/pkg/cel/common"
	"k8s.io/apiserver/pkg/cel/library"
	"k8s.io/apiserver/pkg/cel/mutation"
	"k8s.io/utils/lru"
)

// patchEnvironment adds what only a MutatingPolicy has.
var patchEnvironment = sync.OnceValue(func() *cel.Env {
	environment, err := celEnvironment().Extend(
		ext.TwoVarComprehensions(), library.JSONPatch(), common.ResolverEnvOption(&mutation.DynamicTypeResolver{}))
	if err != nil {
		panic(err)
	}
	return environment
})

// MutatingChecker compiles the expressions of a MutatingPolicy.
func MutatingChecker() Checker { return Checker{environment: patchEnvironment()} }

var errNoPatches = errors.New("it does not give a list of JSONPatch")

// Patches checks the expression of a JSONPatch mutation.
func (c *Checker) Patches(expression string) error {
	output, err := c.typeOf(expression)
	if err == nil && !output.IsExactType(cel.ListType(cel.ObjectType(mutation.JSONPatchTypeName))) {
		return errNoPatches
	}
	return err
}

var patchPrograms = lru.New(compiledKept)

func (b *budget) compilePatching(expression string) program {
	if known, is := patchPrograms.Get(expression); is {
		return known.(program)
	}
	compiled := b.newProgram(patchEnvironment(), expression)
	patchPrograms.Add(expression, compiled)
	return compiled
}
