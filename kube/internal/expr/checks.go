package expr

import (
	"errors"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
)

// Checks are the compiled expressions of one rule, which can be run on many objects. They are for one goroutine.
type Checks struct {
	setting   Setting
	checker   Checker
	variables []*Check
	// places has the index of each variable, under the name by which an expression asks for it.
	places map[string]int
	work   job
}

// Setting is what a rule's expressions depend on, beside the request.
type Setting struct {
	// Home is the namespace of a namespaced policy, whose lookups name none.
	Home string
	// Native means that the API server evaluates them. It gives a CREATE no old object, where Kyverno gives an empty one.
	Native bool
	// MissingFails says whether a lookup that finds nothing ends in an error.
	MissingFails Truth
}

// NewChecks compiles a rule's variables.
func NewChecks(variables []match.Expression, setting Setting) *Checks {
	return newChecks(variables, setting, Checker{})
}

func newChecks(variables []match.Expression, setting Setting, checker Checker) *Checks {
	c := &Checks{setting: setting, checker: checker, places: map[string]int{}}
	for i, each := range variables {
		c.variables = append(c.variables, c.Compile(each.Expression))
		c.places[variablePrefix+each.Name] = i
		c.checker.remember(each.Name, c.variables[i].output)
	}
	return c
}

// Scene is one request, made ready for the checks of any number of rules.
type Scene struct {
	values map[string]any
	size   int
	read   Reader
}

// NewScene takes a request that has its object. Without a reader, whatever looks up another object is unknown.
func NewScene(request Admission, read Reader) *Scene {
	known := request.facts()
	known.values[allowedValues], known.values[allowedImages] = []string{}, []string{}
	known.values["variables"] = unknownFor("its variables as a whole")
	for _, each := range known.gaps {
		last := len(each.path) - 1
		if holder, is := at(known.values, each.path[:last]...).(map[string]any); is {
			holder[each.path[last]] = unknownFor(each.needs)
		}
	}
	return &Scene{values: known.values, size: request.Object.size, read: read}
}

// unknownFor is a value that is not known. It carries what it needs through every operator.
func unknownFor(needs string) *types.Unknown {
	return types.NewUnknown(0, types.NewAttributeTrail(needs))
}

func neededBy(unknown *types.Unknown) string {
	trails, _ := unknown.GetAttributeTrails(0)
	for _, trail := range trails {
		if trail.Variable() != "" {
			return trail.Variable()
		}
	}
	return "something that kytop does not know"
}

// Run is one rule at work on one scene.
type Run struct {
	checks *Checks
	scene  *Scene
	job    job
	meter  *meter
	// values has each variable once it has been read.
	values []ref.Val
	// applied are the objects that it has asked the generator for.
	applied []plan.Ref
}

// On starts a run, which must be ended.
func (c *Checks) On(scene *Scene) *Run {
	work := c.work.with(0, scene.size)
	return &Run{checks: c, scene: scene, job: work, meter: newMeter(sharedReserve.open(work)), values: make([]ref.Val, len(c.variables))}
}

// End settles what the run has cost.
func (r *Run) End() { sharedReserve.settle(r.job, r.meter.budget) }

// Truth evaluates one of the rule's expressions.
func (r *Run) Truth(check *Check) Result {
	value, err := r.guarded(func() ref.Val { return r.whole(check) })
	switch value := value.(type) {
	case nil:
		return resultOf(err, check.source)
	case types.Bool:
		return truthOf(bool(value))
	case *types.Unknown:
		return Result{Truth: Unknown, Cause: neededBy(value)}
	case *types.Err:
		return resultOf(value, check.source)
	}
	return Result{Truth: Fails, Cause: "it gives neither true nor false"}
}

// guarded also ends a panic of the library, as its own programs do.
func (r *Run) guarded(work func() ref.Val) (value ref.Val, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case halt:
			err = cause.cause
		default:
			err = unknownError{needs: "an expression that cannot be run here"}
		}
	}()
	return work(), nil
}

func (r *Run) whole(check *Check) ref.Val {
	if unknown, is := errors.AsType[unknownError](check.err); is {
		return unknownFor(unknown.needs)
	}
	return r.part(check, check.tree.Expr(), r)
}

func (r *Run) part(check *Check, node ast.Expr, names interpreter.Activation) ref.Val {
	r.meter.spend(valueWork)
	return check.planFor(node).Eval(names)
}

// ResolveName gives an expression the value of a name.
func (r *Run) ResolveName(name string) (any, bool) {
	switch {
	case name == meterVariable:
		return r.meter, true
	case name == runVariable:
		return runValue{Val: types.NullValue, run: r}, true
	case name == "oldObject" && r.checks.setting.Native && at(r.scene.values, "request", "operation") == match.Create:
		return types.NullValue, true
	case strings.HasPrefix(name, variablePrefix):
		return r.variable(name), true
	}
	value, found := r.scene.values[name]
	return value, found
}

// Parent is nil, as a run has all the names.
func (r *Run) Parent() interpreter.Activation { return nil }

func (r *Run) variable(name string) ref.Val {
	place, defined := r.checks.places[name]
	if !defined {
		return unknownFor("a variable that it does not define")
	}
	if r.values[place] == nil {
		// That stands for as long as the variable is being worked out.
		r.values[place] = unknownFor("a variable that reads itself")
		r.values[place] = r.whole(r.checks.variables[place])
	}
	return r.values[place]
}
