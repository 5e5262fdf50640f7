package convert

import (
	"encoding/json"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube/internal/release"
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

func TestRolesAreReadFromTheBindings(t *testing.T) {
	const ana, devs, bo = "{kind: User, name: ana}", "{kind: Group, name: devs}", "{kind: User, name: bo}"
	bound := func(where, kind, subject string) string {
		lists := map[string]string{"clusterrolebindings/": "", "rolebindings/": "", "rolebindings/prod": "", "rolebindings/dev": ""}
		lists[where] = "{metadata: {namespace: x}, roleRef: {kind: " + kind + ", name: admin}, subjects: [" + subject + "]}"
		if strings.HasPrefix(where, "role") {
			lists["rolebindings/"] = lists[where]
		}
		var answers string
		for call, items := range lists {
			answers += call + ": {items: [" + items + "]}\n"
		}
		return answers
	}
	const unlessAdmin, unlessDevAdmin = "exclude: {any: [{clusterRoles: [admin]}]}, ", "exclude: {any: [{roles: ['dev:admin']}]}, "
	for _, each := range []struct {
		exclude, answers, tag string
		fails                 bool
	}{
		{exclude: unlessAdmin, answers: bound("clusterrolebindings/", "ClusterRole", devs)},
		{exclude: unlessAdmin, answers: bound("clusterrolebindings/", "ClusterRole", bo), fails: true},
		{exclude: unlessAdmin, answers: bound("rolebindings/prod", "ClusterRole", ana)},
		{exclude: unlessAdmin, answers: bound("rolebindings/prod", "Role", ana), fails: true},
		{exclude: unlessAdmin, answers: bound("rolebindings/dev", "ClusterRole", ana), fails: true},
		{exclude: unlessAdmin, answers: bound("rolebindings/dev", "ClusterRole", ana), tag: "v1.17.1"},
		{exclude: unlessDevAdmin, answers: bound("rolebindings/dev", "Role", ana)},
		{exclude: unlessDevAdmin, answers: bound("rolebindings/prod", "Role", ana), fails: true},
	} {
		on := Cluster{}
		if each.tag != "" {
			on.Release = new(release.Parse(each.tag))
		}
		item := convertedOn(t, on, enforcing("Secret", each.exclude+needsTeam))[0]
		if got := failsOn(t, item, "CREATE Secret prod {}", each.answers); got != each.fails || item.Status != Differs {
			t.Errorf("%+v: it is %s, and fails: %t", each, item.Status, got)
		}
	}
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
