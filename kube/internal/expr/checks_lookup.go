package expr

import (
	"reflect"

	"github.com/google/cel-go/common/functions"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"k8s.io/apimachinery/pkg/labels"
)

const (
	getFunction  = "resource.Get"
	listFunction = "resource.List"
	runVariable  = "@run"
)

// Lookup is a rule's request for one object or, without a name, for a list.
type Lookup struct{ APIVersion, Resource, Namespace, Name, Selector string }

// Reader gives nil for an object that does not exist. If it cannot tell, it says what that would need.
type Reader func(Lookup) (found *Document, needs string)

// runValue carries a run into a function.
type runValue struct {
	ref.Val
	run *Run
}

var errOddLookup = unknownFor("a lookup whose arguments kytop cannot read")

func lookupOverloads() []*functions.Overload {
	return []*functions.Overload{
		{Operator: "@" + getFunction, Function: func(args ...ref.Val) ref.Val { return args[0].(runValue).run.get(args[1:]) }},
		{Operator: "@" + listFunction, Function: func(args ...ref.Val) ref.Val { return args[0].(runValue).run.list(args[1:]) }},
	}
}

func (r *Run) get(args []ref.Val) ref.Val {
	last := len(args) - 1
	lookup, isPlain := r.collection(args[:last])
	if lookup.Name = textOf(args[last]); !isPlain || lookup.Name == "" {
		return errOddLookup
	}
	return r.lookUp(lookup)
}

func (r *Run) list(args []ref.Val) ref.Val {
	var selector labels.Set
	if last := len(args) - 1; args[last].Type() != types.StringType {
		wanted, err := args[last].ConvertToNative(reflect.TypeFor[map[string]string]())
		if err != nil {
			return errOddLookup
		}
		args, selector = args[:last], wanted.(map[string]string)
	}
	lookup, isPlain := r.collection(args)
	if !isPlain {
		return errOddLookup
	}
	lookup.Selector = selector.String()
	return r.lookUp(lookup)
}

// collection reads an API version, a resource and, unless the policy has its own, a namespace.
func (r *Run) collection(args []ref.Val) (lookup Lookup, isPlain bool) {
	if home := r.checks.setting.Home; home != "" {
		args = append(args[:len(args):len(args)], types.String(home))
	}
	const parts = 3
	isPlain = len(args) == parts
	for _, each := range args {
		isPlain = isPlain && each.Type() == types.StringType
	}
	if !isPlain {
		return Lookup{}, false
	}
	return Lookup{APIVersion: textOf(args[0]), Resource: textOf(args[1]), Namespace: textOf(args[2])}, true
}

func (r *Run) lookUp(lookup Lookup) ref.Val {
	if r.scene.read == nil {
		return unknownFor(outsideData["resource"])
	}
	found, needs := r.scene.read(lookup)
	switch missingFails := r.checks.setting.MissingFails; {
	case needs != "":
		return unknownFor(needs)
	case found != nil:
		return types.DefaultTypeAdapter.NativeToValue(found.integers())
	case missingFails == False:
		return types.NullValue
	case missingFails == True:
		return types.NewErr("the object is missing")
	}
	return unknownFor("Kyverno's exact release, as an object that it looks up is missing")
}
