package expr

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"k8s.io/utils/lru"

	"github.com/kytop/kytop/kube/internal/match"
)

// program is a compiled expression, or why it cannot be run here.
type program struct {
	cel.Program
	err error
	// notRun is what one of its calls needs. Such a call gives an unknown.
	notRun           error
	readsServerField bool
}

var (
	undeclared  = regexp.MustCompile(`undeclared reference to '([^']+)'`)
	serverField = regexp.MustCompile(`\b(` + strings.Join(serverFields, "|") + `)\b`)
)

// outsideData names what each of Kyverno's variables and functions would have to fetch.
var outsideData = map[string]string{
	"resource":      "an API call",
	"http":          "an HTTP call",
	"globalContext": "a GlobalContextEntry",
	"authorizer":    "an access review",
	"params":        "the policy's parameter object",
	"GetMetadata":   "an image registry",
}

var programs = lru.New(compiledKept)

// compileCEL pays only for an expression that is not remembered. One that it cannot pay for is tried again next time.
func (b *budget) compileCEL(expression string) program {
	if known, is := programs.Get(expression); is {
		return known.(program)
	}
	compiled := b.newProgram(celEnvironment(), expression)
	programs.Add(expression, compiled)
	return compiled
}

func (b *budget) newProgram(environment *cel.Env, expression string) program {
	checked, issues := b.check(environment, expression)
	if issues.Err() != nil {
		return program{err: whyUncompiled(issues.Err().Error())}
	}
	notRun := whyNotRun(checked.NativeRep())
	addMeters(checked.NativeRep())
	compiled, err := environment.Program(checked, cel.EvalOptions(cel.OptPartialEval))
	if err != nil {
		return program{err: whyUncompiled(err.Error())}
	}
	return program{Program: compiled, notRun: notRun, readsServerField: serverField.MatchString(expression)}
}

// whyUncompiled reads cel-go's issues, which name what is undeclared only in their text.
func whyUncompiled(issues string) error {
	names := undeclared.FindAllStringSubmatch(issues, -1)
	for _, name := range names {
		if needs := outsideData[name[1]]; needs != "" {
			return unknownError{needs: needs}
		}
	}
	if len(names) > 0 {
		return lacksFunction(names[0][1])
	}
	return unknownError{needs: "an expression that does not compile here"}
}

// celRun evaluates expressions on one subject.
type celRun struct {
	*facts
	budget  *budget
	creates bool
	// unknownVariables has what each of the policy's variables needs, if it is not known.
	unknownVariables []gap
}

// AllTrue evaluates CEL conditions that must all hold. One that is false hides the errors of the others.
func AllTrue(conditions, variables []match.Expression, subject Subject, dialect Dialect) Result {
	worst := Result{Truth: True}
	if len(conditions) == 0 {
		return worst
	}
	work := jobOn(subject).withExpressions(conditions).withExpressions(variables)
	run := &celRun{facts: subject.facts(dialect), budget: sharedReserve.open(work), creates: subject.creates(dialect)}
	defer sharedReserve.settle(work, run.budget)
	run.values[meterVariable] = newMeter(run.budget)
	run.values[nowVariable] = subject.Now
	if subject.Now.IsZero() {
		run.lacks("the time", nowVariable)
	}
	if subject.OnlyMetadata {
		run.lacksFieldsNamedIn(conditions)
	}
	run.define(variables)
	for _, condition := range conditions {
		result := run.truth(condition.Expression)
		result.Condition = condition.Name
		if result.Truth == False {
			return result
		}
		if result.Truth > worst.Truth {
			worst = result
		}
	}
	return worst
}

var word = regexp.MustCompile(`\w+`)

// lacksFieldsNamedIn takes any word for a field that the object may have.
func (r *celRun) lacksFieldsNamedIn(conditions []match.Expression) {
	names := map[string]bool{}
	for _, condition := range conditions {
		for _, name := range word.FindAllString(condition.Expression, -1) {
			names[name] = name != "metadata" && name != "kind" && name != "apiVersion"
		}
	}
	for _, object := range []string{"object", "oldObject"} {
		for name, lacked := range names {
			if lacked && r.values[object] != nil {
				r.lacks(needsObject, object+"."+name)
			}
		}
	}
}

// define gives each variable its value. An error or an unknown stays a value, and so matters only where it is read.
func (r *celRun) define(variables []match.Expression) {
	if len(variables) == 0 {
		return
	}
	defined := map[string]any{}
	r.values["variables"] = defined
	for _, variable := range variables {
		value, err := r.evaluate(variable.Expression)
		switch unknown, is := errors.AsType[unknownError](err); {
		case is:
			value = types.NewUnknown(0, nil)
			r.unknownVariables = append(r.unknownVariables, gap{path: []string{variable.Name}, needs: unknown.needs})
		case err != nil:
			value = types.WrapErr(err)
		}
		defined[variable.Name] = value
	}
}

func (r *celRun) truth(expression string) Result {
	value, err := r.evaluate(expression)
	if err != nil {
		return resultOf(err, expression)
	}
	holds, isBool := value.(types.Bool)
	if !isBool {
		return Result{Truth: Fails, Cause: "it gives neither true nor false"}
	}
	return truthOf(bool(holds))
}

func (r *celRun) evaluate(expression string) (_ ref.Val, err error) {
	defer halted(&err)
	r.budget.spend(valueWork + len(expression))
	compiled := r.budget.compileCEL(expression)
	switch {
	case compiled.err != nil:
		return nil, compiled.err
	case compiled.notRun != nil:
		return nil, compiled.notRun
	case compiled.readsServerField && r.creates:
		return nil, unknownError{needs: needsServerField}
	}
	activation, err := cel.PartialVars(r.values, r.patterns()...)
	if err != nil {
		return nil, err
	}
	value, _, err := compiled.Eval(activation)
	// The library turns a halt into an error of its own.
	if r.budget.overdrawn() {
		return nil, errTooCostly
	}
	if types.IsUnknown(value) {
		return nil, unknownError{needs: r.neededBy(expression)}
	}
	return value, err
}

func (r *celRun) patterns() []*cel.AttributePatternType {
	patterns := make([]*cel.AttributePatternType, len(r.gaps))
	for i, each := range r.gaps {
		patterns[i] = cel.AttributePattern(each.path[0])
		for _, field := range each.path[1:] {
			patterns[i] = patterns[i].QualString(field)
		}
	}
	return patterns
}

func (r *celRun) neededBy(expression string) string {
	for _, each := range slices.Concat(r.unknownVariables, r.gaps) {
		if strings.Contains(expression, strings.Join(each.path, ".")) {
			return each.needs
		}
	}
	return "something that kytop does not know"
}
