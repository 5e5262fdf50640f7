package expr

import (
	"fmt"
	"testing"

	"github.com/google/cel-go/cel"
)

func TestMetersChangeNoValue(t *testing.T) {
	for _, expression := range []string{
		"object.spec.containers.map(c, c.name + '!').filter(n, n.size() > 1)",
		"object.spec.containers.exists_one(c, c.image.matches('^ghcr'))",
		"[?object.?spec.?missing, ?object.?kind, dyn('a')]",
		"{?'a': object.?missing, 'b': object.kind}.size()",
		"object.?missing.or(object.?kind).orValue('x')",
		"object.?kind.optMap(k, k.lowerAscii()).value()",
		"object.?metadata.labels[?'size'] == optional.of('3')",
		"has(object.spec.priority) ? object.spec.priority - 1 : -1",
		"(object.kind == 'Pod' ? object.spec : object.metadata).priority",
		"cel.bind(l, [3, 1, 2], l.sort() + l.sortBy(i, -i) + l.distinct())",
		"object.missing == 1 || 'size' in object.metadata.labels",
		"object.missing.replace('a', object.kind)",
		"object.kind.replace(object.missing, object.kind)",
		"sets.contains([1, 2], [object.spec.priority])",
		"math.greatest(1, object.spec.priority)",
		"'%s has %d'.format([object.kind, object.spec.priority])",
		"quantity('1Gi').add(object.spec.priority).isGreaterThan(quantity('1Gi'))",
		"object.spec.containers[0].image.findAll('[a-z]+', 2)",
		"type(object.spec) == map && dyn(object.spec.priority) == 3.0",
		"object.spec.containers[object.spec.priority - 3].name",
	} {
		b := &budget{limit: mostWork}
		values := map[string]any{"object": pod().Object.integers(), meterVariable: newMeter(b)}
		checked, issues := celEnvironment().Compile(expression)
		if issues.Err() != nil {
			t.Fatal(issues.Err())
		}
		plain, err := celEnvironment().Program(checked, cel.EvalOptions(cel.OptPartialEval))
		if err != nil {
			t.Fatal(err)
		}
		want, got := fmt.Sprint(first(plain.Eval(values))), fmt.Sprint(first(b.compileCEL(expression).Eval(values)))
		if got != want {
			t.Errorf("%s gives %s, want %s", expression, got, want)
		}
	}
}

func first[T any](value T, _ *cel.EvalDetails, _ error) T { return value }
