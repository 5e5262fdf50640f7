package convert

import (
	"cmp"
	"encoding/json"
	"reflect"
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

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// stored has the objects of a small cluster, by resource, namespace and name.
var stored = map[string]string{
	"configmaps/shop/settings": `{metadata: {name: settings, labels: {team: red}}, data: {colour: red, shop: '["a", "b*"]'}}`,
	"configmaps/shop/empty":    `{metadata: {name: empty, labels: {team: blue, tier: gold}}}`,
	"configmaps/default/plain": `{metadata: {name: plain}, data: {colour: grey}}`,
	"namespaces//shop":         `{metadata: {name: shop, labels: {tier: gold}}}`,
}

func storedAt(key string) (object map[string]any) {
	raw, _ := yaml.YAMLToJSON([]byte(stored[key]))
	_ = kjson.Unmarshal(raw, &object)
	return object
}

func asJSON(v ref.Val) string {
	native, err := v.ConvertToNative(types.JSONValueType)
	if err != nil {
		return err.Error()
	}
	return string(plan.Value(native.(interface{ AsInterface() any }).AsInterface()))
}

// marshalledAsByKyverno fails on a map within what CEL has built, and makes a 0 of a null there. Live Kyverno does both.
func marshalledAsByKyverno(v ref.Val) any {
	native := v.Value()
	if as := map[ref.Type]reflect.Type{types.MapType: reflect.TypeFor[map[string]any](), types.ListType: reflect.TypeFor[[]any]()}[v.Type()]; as != nil {
		native, _ = v.ConvertToNative(as)
	}
	text, err := json.Marshal(native)
	if err != nil {
		return types.WrapErr(err)
	}
	return string(text)
}

// callingEnvironment has as much of Kyverno's libraries as the tests use, on that cluster.
var callingEnvironment = sync.OnceValues(func() (*cel.Env, error) {
	function := func(name string, arities []int, run func(args ...ref.Val) any) cel.EnvOption {
		var overloads []cel.FunctionOpt
		for _, arity := range arities {
			binding := cel.FunctionBinding(func(args ...ref.Val) ref.Val { return types.DefaultTypeAdapter.NativeToValue(run(args...)) })
			overloads = append(overloads, cel.Overload(name+strings.Repeat("_", arity), slices.Repeat([]*cel.Type{cel.DynType}, arity), cel.DynType, binding))
		}
		return cel.Function(name, overloads...)
	}
	text := func(v ref.Val) string { return v.Value().(string) }
	return cel.NewEnv(
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), ext.Bindings(), ext.Encoders(), ext.Lists(), ext.Math(), ext.Regex(),
		ext.TwoVarComprehensions(),
		ext.Strings(ext.StringsVersion(2)), library.Lists(), library.Regex(), library.Quantity(), library.SemverLib(),
		cel.Variable("object", cel.DynType), cel.Variable("request", cel.DynType), cel.Variable("variables", cel.DynType),
		function("json.marshal", []int{1}, func(args ...ref.Val) any { return marshalledAsByKyverno(args[0]) }),
		function("json.unmarshal", []int{1}, func(args ...ref.Val) any { return decoded([]byte(text(args[0]))) }),
		function("resource.Get", []int{4}, func(args ...ref.Val) any {
			if object := storedAt(text(args[1]) + "/" + text(args[2]) + "/" + text(args[3])); object != nil {
				return object
			}
			return nil
		}),
		function("resource.List", []int{3, 4}, func(args ...ref.Val) any {
			wanted, items := map[string]string{}, []any{}
			if len(args) > 3 {
				_ = json.Unmarshal([]byte(asJSON(args[3])), &wanted)
			}
			for _, key := range sortedKeys(stored) {
				isSelected := !slices.ContainsFunc(sortedKeys(wanted), func(label string) bool { return !strings.Contains(stored[key], label+": "+wanted[label]) })
				if object := storedAt(key); strings.HasPrefix(key, text(args[1])+"/"+text(args[2])) && isSelected {
					object["kind"], items = "ConfigMap", append(items, object)
				}
			}
			return map[string]any{"items": items}
		}),
	)
})

// reading is some variables of a rule that mutates Pods, converted.
type reading struct {
	builder
	cel      *c.Expr
	programs map[string]cel.Program
}

const anError = "an error"

func decodeYAML(t *testing.T, text string, into any) {
	t.Helper()
	raw, err := yaml.YAMLToJSON([]byte(text))
	if err = cmp.Or(err, json.Unmarshal(raw, into)); err != nil {
		t.Fatal(err)
	}
}

func readingOf(t *testing.T, context string, read func(builder) value) reading {
	t.Helper()
	b := newBuilder(ofRule, &effort{extra: new(int)}, release.Newest())
	b.targets, b.operations, b.variables = b.resolve([]string{"Pod"}, nil), []string{match.Create}, &variables{}
	b.setting = setting{job: policy.Mutates}
	decodeYAML(t, "["+context+"]", &b.context)
	v := read(b).orNull()
	whole := c.If(v.errorFree, loose(v.cel), loose(c.Text(anError)))
	k := compiler{remarks: b.remarks, release: b.release}
	k.variables(b.variables.all)
	k.wants(expr.BoolOutput, c.Equal(loose(whole), c.Null).String())
	return reading{builder: b, cel: whole, programs: map[string]cel.Program{}}
}

func (r reading) program(t *testing.T, expression string) cel.Program {
	t.Helper()
	if r.programs[expression] == nil {
		environment, err := callingEnvironment()
		if err != nil {
			t.Fatal(err)
		}
		parsed, issues := environment.Parse(expression)
		r.programs[expression], err = environment.Program(parsed)
		if err = cmp.Or(issues.Err(), err); err != nil {
			t.Fatal(err)
		}
	}
	return r.programs[expression]
}

// on is the value in JSON for a Pod in the namespace shop. An error that CEL has not tested for is returned as its text.
func (r reading) on(t *testing.T, pod string) string {
	t.Helper()
	request, known := requestIn(t, "CREATE Pod shop "+pod), map[string]any{}
	evaluate := func(expression string) ref.Val {
		result, _, err := r.program(t, expression).Eval(map[string]any{"object": request.object, "request": request.request, "variables": known})
		if err != nil {
			return types.WrapErr(err)
		}
		return result
	}
	for _, each := range r.variables.all {
		known[each.Name] = evaluate(each.Expression)
	}
	return asJSON(evaluate(r.cel.String()))
}
