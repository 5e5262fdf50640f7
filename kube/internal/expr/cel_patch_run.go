package expr

import (
	"encoding/json"
	"errors"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	kubecel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/lazy"
	"k8s.io/apiserver/pkg/cel/mutation"

	"github.com/kytop/kytop/kube/internal/match"
)

// Mutating is the CEL of a MutatingPolicy.
type Mutating struct {
	Conditions, Variables []match.Expression
	// Mutations each give a list of JSONPatch. An empty one stands for a mutation of another type.
	Mutations []string
	// Configurations, if set, has in the place of each of those its applyConfiguration.
	Configurations []string
}

// Configure is the one operation that an applyConfiguration gives. Its value is to be merged into the object.
const Configure = "configure"

// Admission is a request whose old object and subresource are known too.
type Admission struct {
	Subject
	OldObject   *Document
	Subresource string
}

// Operation is one of a JSON patch.
type Operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	From  string          `json:"from,omitempty"`
	Value json.RawMessage `json:"value,omitempty"`
}

// patchRun evaluates one MutatingPolicy on one request.
type patchRun struct{ celRun }

// Mutate hands each mutation's patch to apply, which gives the object that the next one sees, or nil to stop.
// It is True once there is nothing more to apply, and False if a match condition is.
func Mutate(policy Mutating, request Admission, apply func([]Operation) *Document) Result {
	work := jobOn(request.Subject).withExpressions(policy.Conditions).withExpressions(policy.Variables)
	for _, each := range policy.Mutations {
		work = work.withText(each)
	}
	run := &patchRun{celRun{facts: request.facts(), budget: sharedReserve.open(work)}}
	defer sharedReserve.settle(work, run.budget)
	run.values[meterVariable] = newMeter(run.budget)
	run.defineLazily(policy.Variables)
	if matched := run.matches(policy.Conditions); matched.Truth != True {
		return matched
	}
	for i, expression := range policy.Mutations {
		evaluate := run.operations
		if expression == "" && policy.Configurations != nil {
			evaluate, expression = run.configuration, policy.Configurations[i]
		}
		operations, err := evaluate(expression)
		if err != nil {
			return resultOf(err, expression)
		}
		if len(operations) == 0 {
			continue
		}
		patched := apply(operations)
		if patched == nil {
			break
		}
		run.values["object"] = patched.integers()
		run.budget.spent += patched.size
	}
	return Result{Truth: True}
}

func (a Admission) facts() *facts {
	f := &facts{values: map[string]any{nowVariable: a.Now, "object": a.Object.integers(), "oldObject": map[string]any{}}}
	if a.Now.IsZero() {
		f.lacks("the time", nowVariable)
	}
	if a.OldObject != nil {
		f.values["oldObject"] = a.OldObject.integers()
	}
	request := a.request(f)
	request["object"], request["oldObject"] = f.values["object"], f.values["oldObject"]
	if a.Subresource != "" {
		request["subResource"], request["requestSubResource"] = a.Subresource, a.Subresource
	}
	f.values["request"] = request
	a.addNamespace(f)
	return f
}

// defineLazily has each variable keep the value of its first use, whatever later mutations do to the object.
func (r *patchRun) defineLazily(variables []match.Expression) {
	defined := lazy.NewMapValue(kubecel.NewObjectType("variables", nil))
	r.values["variables"] = defined
	for _, variable := range variables {
		begun := false
		defined.Append(variable.Name, func(*lazy.MapValue) ref.Val {
			if begun {
				return types.NewErr("a variable reads itself")
			}
			begun = true
			value, err := r.valueOf(variable.Expression)
			if unknown, is := errors.AsType[unknownError](err); is {
				r.unknownVariables = append(r.unknownVariables, gap{path: []string{variable.Name}, needs: unknown.needs})
				return types.NewUnknown(0, nil)
			}
			if err != nil {
				return types.WrapErr(err)
			}
			return value
		})
	}
}

// matches lets a condition that is false hide the errors of the others.
func (r *patchRun) matches(conditions []match.Expression) Result {
	worst := Result{Truth: True}
	for _, condition := range conditions {
		value, err := r.valueOf(condition.Expression)
		result := truthOf(value == types.True)
		if err != nil {
			result = resultOf(err, condition.Expression)
		}
		if result.Condition = condition.Name; result.Truth == False {
			return result
		}
		if result.Truth > worst.Truth {
			worst = result
		}
	}
	return worst
}

func (r *patchRun) valueOf(expression string) (_ ref.Val, err error) {
	defer halted(&err)
	r.budget.spend(valueWork + len(expression))
	compiled := r.budget.compilePatching(expression)
	if compiled.err != nil {
		return nil, compiled.err
	}
	activation, err := cel.PartialVars(r.values, r.patterns()...)
	if err != nil {
		return nil, err
	}
	value, _, err := compiled.Eval(activation)
	switch {
	case r.budget.overdrawn():
		return nil, errTooCostly
	case types.IsUnknown(value) && compiled.notRun != nil:
		return nil, compiled.notRun
	case types.IsUnknown(value):
		return nil, unknownError{needs: r.neededBy(expression)}
	}
	return value, err
}

func (r *patchRun) operations(expression string) (operations []Operation, err error) {
	if expression == "" {
		return nil, unknownError{needs: "the API server's schema, for an applyConfiguration"}
	}
	value, err := r.valueOf(expression)
	if err != nil {
		return nil, err
	}
	list, isList := value.(traits.Lister)
	if !isList {
		return nil, errNoPatches
	}
	defer halted(&err)
	for items := list.Iterator(); items.HasNext() == types.True; {
		patch, isPatch := items.Next().(*mutation.JSONPatchVal)
		if !isPatch {
			return nil, errNoPatches
		}
		r.budget.spend(valueWork + len(patch.Path) + len(patch.From))
		operation := Operation{Op: patch.Op, Path: patch.Path, From: patch.From}
		if operation.Value, err = r.inJSON(patch.Val); err != nil {
			return nil, err
		}
		operations = append(operations, operation)
	}
	return operations, nil
}

func (r *patchRun) configuration(expression string) (_ []Operation, err error) {
	value, err := r.valueOf(expression)
	if err != nil {
		return nil, err
	}
	defer halted(&err)
	configuration, err := r.inJSON(value)
	return []Operation{{Op: Configure, Value: configuration}}, err
}

func (r *patchRun) inJSON(value ref.Val) (json.RawMessage, error) {
	if value == nil {
		return nil, nil
	}
	r.budget.spend(celWeight(value, r.budget.limit-r.budget.spent))
	plain, err := value.ConvertToNative(types.JSONValueType)
	if err != nil {
		return nil, err
	}
	return json.Marshal(plain)
}
