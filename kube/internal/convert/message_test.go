package convert

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestAMessageSaysWhereTheObjectFails(t *testing.T) {
	const (
		images = `validate: {message: Pin it., pattern: {spec: {=(hostPID): false, containers: [{image: "*:?*"}], =(initContainers): [{image: "*:?*"}]}}}`
		pinned = "containers: [{name: web, image: 'a:1'}]"
	)
	for _, each := range []struct{ rule, spec, want string }{
		{rule: images, spec: pinned},
		{rule: images, spec: pinned + ", hostPID: true", want: "Pin it. (at spec.hostPID)"},
		{rule: images, spec: pinned + ", initContainers: [{name: a, image: 'a:1'}, {name: b, image: b}]", want: "Pin it. (at containers[b].image)"},
		{
			rule: `validate: {message: 'Not {{ request.object.spec.nodeSelector."{{ request.namespace }}" }} in {{ request.namespace }}.', deny: {}}`,
			spec: pinned + ", nodeSelector: {prod: a}", want: "Not a in prod.",
		},
		{rule: dropsAll, spec: pinned, want: "Drop ALL. (at containers[web].securityContext.capabilities.drop)"},
		{rule: "validate: {message: Set spec.hostname., pattern: {spec: {hostname: '?*'}}}", spec: pinned, want: "Set spec.hostname."},
		{
			rule: "validate: {message: No., pattern: {spec: {=(tolerations): [{key: '!a'}]}}}",
			spec: pinned + ", tolerations: [{key: a}]", want: "No. (at spec.tolerations[*].key)",
		},
	} {
		var wire manifest[validatingSpec]
		if err := json.Unmarshal(converted(t, enforcing("Pod", each.rule)).Items[0].Objects[0].Manifest, &wire); err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(requestIn(t, "CREATE Pod prod {spec: {"+each.spec+"}}").failures(t, wire.Spec), "\n"); got != each.want {
			t.Errorf("%s: got %q, want %q", each.spec, got, each.want)
		}
	}
}

func TestACapabilityIsComparedPlainly(t *testing.T) {
	with := func(capabilities string) string {
		return "CREATE Pod prod {spec: {containers: [{name: a, securityContext: {capabilities: {" + capabilities + "}}}]}}"
	}
	addsFew := deny("{{ request.object.spec.containers[].securityContext.capabilities.add[] }}", "AnyNotIn", "[KILL, CHOWN]")
	for rule, outcomes := range map[string]map[string]string{
		dropsAll: {with("drop: [KILL, ALL]"): "pass", with("drop: ['*']"): "pass", with("drop: [KILL]"): "Deny", with(""): "Deny"},
		addsFew:  {with("add: [KILL]"): "pass", with("add: ['*']"): "pass", with("add: [KILL, NET_RAW]"): "Deny"},
	} {
		t.Run(rule, answering{given: []string{enforcing("Pod", rule)}, outcomes: outcomes}.test)
		if got := converted(t, enforcing("Pod", rule)).YAML(); strings.Contains(got, "matches") {
			t.Error(got)
		}
	}
}
