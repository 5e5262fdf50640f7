package convert

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apiserver/pkg/cel/library"
	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/shape"
)

var (
	widgets   = shape.Kind{Group: "example.com", Name: "Widget", Resource: "widgets"}
	reviews   = shape.Kind{Group: "authentication.k8s.io", Name: "TokenReview", Resource: "tokenreviews"}
	testKinds = append([]shape.Kind{widgets, reviews}, shape.Builtin()...)
)

// testRequest is read from a line such as "UPDATE Pod/status prod {new} was {old}". The namespace - is none, and the user is ana of devs.
// Without an old object an UPDATE changes nothing.
type testRequest struct {
	operation, resource, namespace string
	request, object, oldObject     map[string]any
	// allowedValues are those of the exceptions that match it.
	allowedValues []string
	// answers are what resource.Get and resource.List give, by RESOURCE/NAMESPACE/NAME.
	answers map[string]any
}

func requestIn(t *testing.T, line string) testRequest {
	t.Helper()
	parts := strings.SplitN(line, " ", 4)
	name, subresource, _ := strings.Cut(parts[1], "/")
	of := target{Kind: lists.Find(testKinds, func(kind shape.Kind) bool { return kind.Name == name }), subresource: subresource}
	r := testRequest{operation: parts[0], resource: of.resources()[0], namespace: strings.Trim(parts[2], "-")}
	decode := func(text string) (object map[string]any) {
		raw, err := yaml.YAMLToJSON([]byte(text))
		if err = cmp.Or(err, kjson.Unmarshal(raw, &object)); err != nil {
			t.Fatal(err)
		}
		metadata, _ := object["metadata"].(map[string]any)
		if metadata == nil {
			metadata = map[string]any{}
		}
		if object["kind"] = of.objectKind().Name; of.objectKind().Stored() && metadata["name"] == nil {
			metadata["name"], object["metadata"] = "web", metadata
		}
		return object
	}
	now, before, changes := strings.Cut(parts[3], " was ")
	if !changes {
		before = now
	}
	if r.operation != match.Delete {
		r.object = decode(now)
	}
	if r.operation == match.Update || r.operation == match.Delete {
		r.oldObject = decode(before)
	}
	r.request = map[string]any{
		"operation": r.operation, "userInfo": map[string]any{"username": "ana", "groups": []string{"devs"}},
		"kind":     map[string]string{"group": of.objectKind().Group, "version": "v1", "kind": of.objectKind().Name},
		"resource": map[string]string{"group": of.Group, "version": "v1", "resource": of.Resource},
	}
	for key, value := range map[string]string{"namespace": r.namespace, "subResource": subresource} {
		if value != "" {
			r.request[key] = value
		}
	}
	return r
}

func (r testRequest) takenBy(rule resourceRule) bool {
	resource, subresource, _ := strings.Cut(r.resource, "/")
	return slices.Contains(rule.Operations, r.operation) && (rule.Scope == "" || r.namespace != "") && slices.ContainsFunc(rule.Resources, func(named string) bool {
		wanted, wantedPart, _ := strings.Cut(named, "/")
		return match.Name(wanted, resource) && match.Name(wantedPart, subresource)
	})
}

var (
	testEnvironment = sync.OnceValues(func() (*cel.Env, error) {
		options := []cel.EnvOption{cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), ext.Strings(), ext.Lists(), library.Quantity()}
		for _, name := range strings.Fields("request variables namespaceObject exceptions resource object oldObject") {
			options = append(options, cel.Variable(name, cel.DynType))
		}
		answer := cel.FunctionBinding(func(args ...ref.Val) ref.Val {
			call := lists.Map(args[2:], func(arg ref.Val) string { return fmt.Sprint(arg) })
			return types.DefaultTypeAdapter.NativeToValue(args[0].Value().(map[string]any)[strings.Join(call, "/")])
		})
		for name, texts := range map[string]int{"List": 3, "Get": 4} {
			args := append([]*cel.Type{cel.DynType}, slices.Repeat([]*cel.Type{cel.StringType}, texts)...)
			options = append(options, cel.Function(name, cel.MemberOverload(name, args, cel.DynType, answer)))
		}
		return cel.NewEnv(options...)
	})
	testPrograms sync.Map
)

func programOf(t *testing.T, expression string) cel.Program {
	t.Helper()
	if known, is := testPrograms.Load(expression); is {
		return known.(cel.Program)
	}
	environment, err := testEnvironment()
	if err != nil {
		t.Fatal(err)
	}
	checked, issues := environment.Compile(expression)
	program, err := environment.Program(checked, cel.CostLimit(1_000_000), cel.CostTracking(&library.CostEstimator{}))
	if err = cmp.Or(issues.Err(), err); err != nil {
		t.Fatal(err)
	}
	testPrograms.Store(expression, program)
	return program
}

// evaluate has no object be null, as in the API server, or an empty map, as in Kyverno. It gives an error as a value.
func (r testRequest) evaluate(t *testing.T, expression string, inServer bool, variables map[string]any) any {
	t.Helper()
	values := map[string]any{
		"request": r.request, "variables": variables, "namespaceObject": nil, "exceptions": map[string]any{"allowedValues": r.allowedValues},
	}
	if !inServer {
		values["resource"] = r.answers
	}
	if r.namespace != "" && !inServer {
		values["namespaceObject"] = map[string]any{"metadata": map[string]any{"labels": map[string]string{"tier": r.namespace}}}
	}
	for name, object := range map[string]map[string]any{"object": r.object, "oldObject": r.oldObject} {
		if values[name] = object; object == nil && inServer {
			values[name] = nil
		}
	}
	result, _, err := programOf(t, expression).Eval(values)
	if err != nil {
		return types.WrapErr(err)
	}
	return result
}

// matches fails the test if a condition ends in an error, even one that another would hide.
func (r testRequest) matches(t *testing.T, conditions []match.Expression, inServer bool) bool {
	t.Helper()
	all := true
	for _, each := range conditions {
		result := r.evaluate(t, each.Expression, inServer, nil)
		if result != types.True && result != types.False {
			t.Fatalf("%s %s: %v in the match condition %s", r.operation, r.resource, result, each.Expression)
		}
		all = all && result == types.True
	}
	return all
}

// onWebhook has what Kyverno makes of a policy's match conditions for the API server.
func onWebhook(spec validatingSpec) []match.Expression {
	rules := spec.MatchConstraints.ResourceRules
	if len(rules) != 1 || fmt.Sprint(rules[0].APIVersions, rules[0].Resources) != "[v1] [pods]" {
		return spec.MatchConditions
	}
	return lists.Map(spec.MatchConditions, func(each match.Expression) match.Expression {
		return match.Expression{Expression: "!(object.kind == 'Pod') || (" + each.Expression + ")"}
	})
}

func (r testRequest) variablesOf(t *testing.T, spec validatingSpec) map[string]any {
	t.Helper()
	variables := map[string]any{}
	for _, variable := range spec.Variables {
		variables[variable.Name] = r.evaluate(t, variable.Expression, false, variables)
	}
	return variables
}

// failures has the message of each validation that does not hold.
func (r testRequest) failures(t *testing.T, spec validatingSpec) (messages []string) {
	t.Helper()
	variables := r.variablesOf(t, spec)
	for _, check := range spec.Validations {
		switch result := r.evaluate(t, check.Expression, false, variables); {
		case result == types.True:
		case result != types.False:
			t.Fatalf("%v in %s", result, check.Expression)
		case check.MessageExpression != "":
			messages = append(messages, fmt.Sprint(r.evaluate(t, check.MessageExpression, false, variables)))
		default:
			messages = append(messages, check.Message)
		}
	}
	return messages
}

// outcomeOf is pass, excepted, or the action of a policy that fails the request. An error in a validation adds " error" to that.
func outcomeOf(t *testing.T, objects []Object, line string) string {
	t.Helper()
	r, outcome := requestIn(t, line), "pass"
	// The exceptions come last.
	for _, each := range slices.Backward(objects) {
		var wire manifest[struct {
			validatingSpec
			AllowedValues []string
		}]
		if err := json.Unmarshal(each.Manifest, &wire); err != nil {
			t.Fatal(err)
		}
		spec := wire.Spec.validatingSpec
		if each.Kind == "PolicyException" && r.matches(t, spec.MatchConditions, false) {
			if r.allowedValues = append(r.allowedValues, wire.Spec.AllowedValues...); wire.Spec.AllowedValues == nil {
				return "excepted"
			}
		}
		selector := spec.MatchConstraints.NamespaceSelector
		if selector != nil && r.namespace != "" && !match.Labels(selector, map[string]string{"tier": r.namespace}) {
			continue
		}
		if !slices.ContainsFunc(spec.MatchConstraints.ResourceRules, r.takenBy) || !r.matches(t, onWebhook(spec), true) || !r.matches(t, spec.MatchConditions, false) {
			continue
		}
		variables := r.variablesOf(t, spec)
		for _, check := range slices.Backward(spec.Validations) {
			if result := r.evaluate(t, check.Expression, false, variables); result == types.False {
				outcome = spec.ValidationActions[0]
			} else if result != types.True {
				outcome = spec.ValidationActions[0] + " error"
			}
		}
	}
	return outcome
}
