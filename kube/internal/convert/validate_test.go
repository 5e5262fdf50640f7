package convert

import (
	"encoding/json"
	"testing"

	"sigs.k8s.io/yaml"
)

// failsOn reports whether a rule's successor fails a request, in a cluster that answers calls as some YAML says.
func failsOn(t *testing.T, item Item, line, answers string) bool {
	t.Helper()
	var wire manifest[validatingSpec]
	r := requestIn(t, line)
	if item.Status == Manual || json.Unmarshal(item.Objects[0].Manifest, &wire) != nil || yaml.Unmarshal([]byte(answers), &r.answers) != nil {
		t.Fatalf("%s: %s", item.Status, item.Reason)
	}
	return r.matches(t, wire.Spec.MatchConditions, true) && r.failures(t, wire.Spec) != nil
}

func TestAParamRefBecomesAVariable(t *testing.T) {
	rule := func(ref string) string {
		return enforcing("Secret", `celPreconditions: [{name: a, expression: "params.data.mode != 'params'"}], `+
			inCEL("object.type == params.data.type", "paramKind: {apiVersion: v1, kind: ConfigMap}, paramRef: "+ref))
	}
	const wantsA = ": {data: {mode: a, type: a}}"
	for _, each := range []struct {
		ref, answers string
		fails        bool
	}{
		{ref: "{name: m, namespace: x}", answers: "configmaps/x/m" + wantsA},
		{ref: "{name: m}", answers: "configmaps/prod/m" + wantsA},
		{ref: "{name: m}", answers: "configmaps/prod/m: {data: {mode: a, type: b}}", fails: true},
		{ref: "{name: m}", answers: "configmaps/prod/m: {data: {mode: params, type: b}}"},
	} {
		item := converted(t, rule(each.ref)).Items[0]
		if got := failsOn(t, item, "CREATE Secret prod {type: a}", each.answers); got != each.fails || item.Status != Exact {
			t.Errorf("%+v: it is %s, and fails: %t", each, item.Status, got)
		}
	}
	objects := converted(t, rule("{name: m, parameterNotFoundAction: Allow}")).Items[0].Objects
	if got := outcomeOf(t, objects, "CREATE Secret prod {type: a}"); got != "Deny" {
		t.Errorf("without the object it gives %s", got)
	}
}
