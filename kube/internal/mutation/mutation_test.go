package mutation

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube/plan"
)

func inJSON(t *testing.T, text string) json.RawMessage {
	t.Helper()
	raw, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

func patching(expressions ...string) string {
	var mutations []string
	for _, each := range expressions {
		mutations = append(mutations, fmt.Sprintf("{patchType: JSONPatch, jsonPatch: {expression: %q}}", each))
	}
	return "mutations: [" + strings.Join(mutations, ", ") + "]"
}

func applied(t *testing.T, spec string) (json.RawMessage, error) {
	t.Helper()
	request := Request{Ref: plan.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "shop", Name: "menu"}, Operation: "UPDATE"}
	request.Object, request.OldObject = inJSON(t, "{data: {a: one}}"), inJSON(t, "{data: {a: zero}}")
	return Apply(inJSON(t, "spec: {"+spec+"}"), request)
}

func adding(key, value string) string {
	return fmt.Sprintf("[JSONPatch{op: 'add', path: '/data/%s', value: %s}]", key, value)
}

func TestPoliciesGiveTheObjectThatKyvernoWould(t *testing.T) {
	for name, each := range map[string]struct{ spec, data string }{
		"the request is at hand": {patching(adding("b", "request.namespace + oldObject.data.a")), "{a: one, b: shopzero}"},
		"a false condition hides an error": {
			"matchConditions: [{name: a, expression: object.data.z == ''}, {name: b, expression: 'false'}], " + patching(adding("b", "1")),
			"{a: one}",
		},
		"a later mutation sees the result, and a variable keeps its first value": {
			"variables: [{name: early, expression: object.data.a}, {name: late, expression: object.data.a}], " +
				patching(adding("a", "variables.early + '!'"), adding("b", "variables.early + variables.late + request.object.data.a")),
			"{a: one!, b: oneone!one}",
		},
		"a failed test drops its own patch only": {
			patching(adding("b", "'x'")+" + [JSONPatch{op: 'test', path: '/data/a', value: 'two'}]", adding("c", "2")), "{a: one, c: 2}",
		},
		"replace sets a missing key": {patching("[JSONPatch{op: 'replace', path: '/data/b', value: 'x'}]"), "{a: one, b: x}"},
		"loops have an index": {
			patching("['x/y'].transformList(i, key, JSONPatch{op: 'add', path: '/data/' + jsonpatch.escapeKey(key), value: i})"), "{a: one, x/y: 0}",
		},
		"targets are changed later": {"targetMatchConstraints: {expression: x}, " + patching(adding("b", "1")), "{a: one}"},
	} {
		if got, err := applied(t, each.spec); err != nil || !plan.Same(got, inJSON(t, "data: "+each.data)) {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestAnErrorOfKyvernoIsToldFromWhatCannotBeKnown(t *testing.T) {
	for spec, unknown := range map[string]bool{
		patching(adding("b", "object.data.z")): false,
		patching(adding("b/c", "1")):           false,

		"mutations: [{patchType: ApplyConfiguration}]":                                                  true,
		patching(adding("b", "resource.Get('v1', 'configmaps', 'a', 'b').data.c")):                      true,
		patching(adding("b", "json.marshal(object.data)")):                                              true,
		patching(adding("b", "http.Client('').Get('a').b")):                                             true,
		patching(adding("b", "namespaceObject.metadata.name")):                                          true,
		patching(adding("b", "lists.range(9000).map(i, lists.range(9000))")):                            true,
		"variables: [{name: v, expression: request.userInfo}], " + patching(adding("b", "variables.v")): true,

		patching("lists.range(40).map(i, JSONPatch{op: 'copy', from: '/data', path: '/data/k' + string(i)})"): true,
	} {
		_, err := applied(t, spec)
		_, isUnknown := errors.AsType[UnknownError](err)
		if _, failed := errors.AsType[FailedError](err); isUnknown != unknown || failed == unknown {
			t.Errorf("%s: got %v", spec, err)
		}
	}
}
