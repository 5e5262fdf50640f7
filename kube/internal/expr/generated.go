package expr

import (
	"encoding/json"

	"github.com/google/cel-go/common/functions"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
)

// FillTexts fills in the {{ }} of a kyverno.io rule. It reports false unless each text comes to a text.
func FillTexts(texts []string, context []match.ContextEntry, subject Subject) (filled []string, known bool) {
	work := jobOn(subject).withContext(context)
	s := newSubstituter(context, subject, Rule, sharedReserve.open(work))
	defer sharedReserve.settle(work, s.budget)
	var err error
	defer halted(&err)
	value, err := s.operand(plan.Value(texts))
	known = err == nil && json.Unmarshal(plan.Value(value), &filled) == nil
	return filled, known
}

const applyFunction = "Apply"

// Generated names the objects that a GeneratingPolicy's expressions would make, and makes none. It reports false if it cannot name them all.
func Generated(variables []match.Expression, expressions []string, home string, scene *Scene) (objects []plan.Ref, known bool) {
	checks := newChecks(variables, Setting{Home: home}, GeneratingChecker())
	compiled := make([]*Check, len(expressions))
	for i, each := range expressions {
		compiled[i] = checks.Compile(each)
	}
	run := checks.On(scene)
	defer run.End()
	for _, each := range compiled {
		if truth := run.Truth(each).Truth; truth != True && truth != False {
			return nil, false
		}
	}
	return run.applied, true
}

// applyOverload takes the run, a namespace unless the policy has its own, and a list of objects.
var applyOverload = &functions.Overload{Operator: "@" + applyFunction, Function: func(args ...ref.Val) ref.Val {
	run, last := args[0].(runValue).run, len(args)-1
	namespace := run.checks.setting.Home
	if last > 1 {
		namespace = textOf(args[1])
	}
	for _, item := range valuesIn(args[last]) {
		text := func(keys ...string) string { return textOf(within(item, keys)) }
		object := plan.Ref{APIVersion: text("apiVersion"), Kind: text("kind"), Namespace: namespace, Name: text("metadata", "name")}
		if object.Kind == "" || object.Name == "" {
			return unknownFor("an object whose name kytop cannot work out")
		}
		run.applied = append(run.applied, object)
	}
	return types.True
}}

func within(value ref.Val, keys []string) ref.Val {
	for _, key := range keys {
		fields, isMap := value.(traits.Mapper)
		if !isMap {
			return types.NullValue
		}
		value = fields.Get(types.String(key))
	}
	return value
}
