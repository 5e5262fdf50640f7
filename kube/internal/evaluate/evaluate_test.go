package evaluate

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/field"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

func old(fields string) string {
	return `{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: p},
  spec: {rules: [{name: r, match: {any: [{resources: {kinds: [Pod]}}]}, ` + fields + `}]}}`
}

func inCEL(resource, spec string, expressions ...string) string {
	var validations []string
	for _, each := range expressions {
		validations = append(validations, fmt.Sprintf("{expression: %q}", each))
	}
	return `{apiVersion: policies.kyverno.io/v1, kind: ValidatingPolicy, metadata: {name: p}, spec: {validations: [` + strings.Join(validations, ", ") + `],
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [` + resource + `]}]}, ` + spec + `}}`
}

const (
	podSpec = `{hostPID: true, containers: [
  {name: app, image: "ghcr.io/shop/app:1", env: [{name: DB_PASSWORD, value: hunter2}]},
  {name: proxy, image: "envoy:latest", securityContext: {privileged: true, capabilities: {add: [CHOWN, SYS_ADMIN]}}}]}`
	pod        = `{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: shop, labels: {app: web}}, spec: ` + podSpec + `}`
	deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}, spec: {template: {spec: ` + podSpec + `}}}`
	secret     = `{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: shop}, data: {key: aHVudGVyMg==}}`

	unprivileged = "object.spec.containers.all(c, c.?securityContext.?privileged.orValue(false) == false)"
	isPrivileged = "containers[proxy].securityContext.privileged is true"
	toFalse      = "containers[proxy].securityContext.privileged is false"
)

func decode(t *testing.T, text string) (plan.Ref, *metav1.ObjectMeta, json.RawMessage) {
	t.Helper()
	var head metav1.PartialObjectMetadata
	raw, err := yaml.YAMLToJSON([]byte(text))
	if err != nil || json.Unmarshal(raw, &head) != nil {
		t.Fatal(err, text)
	}
	resource := strings.Replace(strings.ToLower(head.Kind)+"s", "ys", "ies", 1)
	return plan.Ref{APIVersion: head.APIVersion, Kind: head.Kind, Resource: resource, Namespace: head.Namespace, Name: head.Name}, &head.ObjectMeta, raw
}

// readSettings knows one ConfigMap.
func readSettings(lookup expr.Lookup) (*expr.Document, string) {
	if lookup != (expr.Lookup{APIVersion: "v1", Resource: "configmaps", Namespace: "shop", Name: "settings"}) {
		return nil, "a right that the user lacks"
	}
	return expr.NewDocument([]byte(`{"data":{"app":"api"}}`)), ""
}

type answer struct {
	outcome         Outcome
	fields, changes string
}

func judged(t *testing.T, policyText, objectText string) (answer, string) {
	t.Helper()
	ref, _, raw := decode(t, policyText)
	p, err := policy.Decode(ref, raw)
	if err != nil {
		t.Fatal(err)
	}
	p = p.Under(release.Newest())
	ref, metadata, raw := decode(t, objectText)
	request := reach.About(ref).With(match.Create)
	request.Release, request.Registry = release.Newest(), "docker.io"
	e, rule := New(convert.Cluster{Release: new(release.Newest())}, readSettings), &p.Rules[0]
	object := e.Object(request, metadata, raw, nil)
	found := e.Judge(p, rule, object)
	if found.Outcome != Fail {
		return answer{outcome: found.Outcome}, found.Reason
	}
	return answer{outcome: Fail, fields: field.Sentence(e.Fields(p, rule, object), 9), changes: field.Sentence(e.Changes(p, rule, object), 9)}, found.Reason
}

func TestAFailureNamesItsFieldsAndTheValuesThatMendIt(t *testing.T) {
	pattern := func(spec string) string { return old("validate: {pattern: {spec: " + spec + "}}") }
	for name, each := range map[string]struct{ policy, fields, changes string }{
		"a pattern":   {policy: pattern(`{containers: [{=(securityContext): {=(privileged): "false"}}]}`), fields: isPrivileged, changes: toFalse},
		"CEL":         {policy: inCEL("pods", "", unprivileged), fields: isPrivileged, changes: toFalse},
		"CEL in rule": {policy: old(fmt.Sprintf("validate: {cel: {expressions: [{expression: %q}]}}", unprivileged)), fields: isPrivileged, changes: toFalse},
		"a variable": {
			policy: inCEL("pods", `variables: [{name: all, expression: "object.spec.containers + object.spec.?initContainers.orValue([])"}]`,
				"!variables.all.exists(c, has(c.securityContext) && has(c.securityContext.privileged) && c.securityContext.privileged)"),
			fields: isPrivileged, changes: toFalse,
		},
		"a missing field in each container": {
			policy:  pattern(`{containers: [{securityContext: {allowPrivilegeEscalation: "false"}}]}`),
			fields:  "containers[app].securityContext.allowPrivilegeEscalation is missing; containers[proxy].securityContext.allowPrivilegeEscalation is missing",
			changes: "containers[app].securityContext.allowPrivilegeEscalation is false; containers[proxy].securityContext.allowPrivilegeEscalation is false",
		},
		"a wildcard asks for no one value": {policy: pattern(`{containers: [{image: "!*:latest"}]}`), fields: `containers[proxy].image is "envoy:latest"`},
		"foreach and deny": {
			policy: old(`validate: {foreach: [{list: request.object.spec.containers,
  deny: {conditions: {all: [{key: "{{ element.image }}", operator: NotEquals, value: "ghcr.io/*"}]}}}]}`),
			fields: `containers[proxy].image is "envoy:latest"`,
		},
		"an item that has to go": {
			policy: inCEL("pods", "", "object.spec.containers.all(c, c.?securityContext.?capabilities.?add.orValue([]).all(x, x == 'CHOWN'))"),
			fields: `containers[proxy].securityContext.capabilities.add[1] is "SYS_ADMIN"`,
		},
		"a half measure is no patch": {
			policy: inCEL("pods", "", unprivileged, "object.spec.containers.all(c, !c.image.endsWith(':latest'))"),
			fields: isPrivileged + `; containers[proxy].image is "envoy:latest"`,
		},
	} {
		for _, object := range []string{pod, deployment} {
			if got, reason := judged(t, each.policy, object); got != (answer{outcome: Fail, fields: each.fields, changes: each.changes}) {
				t.Errorf("%s, on %.40s: got %+v (%s)", name, object, got, reason)
			}
		}
	}
}

func TestAWayAroundARuleIsNeverThePatch(t *testing.T) {
	for _, expression := range []string{
		"object.metadata.?labels.?exempt.orValue('') == 'yes' || object.spec.hostPID == false",
		"object.metadata.labels.app == 'web' ? object.spec.containers.size() == 1 : true",
		"object.metadata.name == 'other'",
	} {
		if got, _ := judged(t, inCEL("pods", "", expression), pod); got.outcome != Fail || got.fields == "" || got.changes != "" {
			t.Errorf("%s gives %+v", expression, got)
		}
	}
}

func TestSecretsAreMaskedInFields(t *testing.T) {
	for object, policy := range map[string]string{
		pod:    inCEL("pods", "", "object.spec.containers.all(c, c.?env.orValue([]).all(e, e.value == ''))"),
		secret: inCEL("secrets", "", "object.data.key == ''", "size(object.data) == 0"),
	} {
		if got, _ := judged(t, policy, object); got.fields == "" || strings.Contains(got.fields, "hunter2") || strings.Contains(got.fields, "aHVudGVy") {
			t.Errorf("got %+v", got)
		}
	}
}

func TestWhatCannotBeKnownIsUnknown(t *testing.T) {
	denyUnless := func(context, key string) string {
		return old(`context: [` + context + `], validate: {deny: {conditions: {all: [
  {key: "{{ ` + key + ` }}", operator: NotEquals, value: "{{ request.object.metadata.labels.app }}"}]}}}`)
	}
	const fetches = "http.Get('https://example.com').ok == true"
	for name, each := range map[string]struct {
		policy  string
		outcome Outcome
		reason  string
	}{
		"a pass":       {policy: inCEL("pods", "", "object.spec.hostPID"), outcome: Pass},
		"another kind": {policy: inCEL("services", "", "false"), outcome: Skip},
		"an error":     {policy: inCEL("pods", "", "object.spec.hostIPC"), outcome: Fail, reason: "it ends in an error"},
		"a precondition": {
			policy:  old(`preconditions: {all: [{key: "{{ request.object.metadata.name }}", operator: Equals, value: api}]}, validate: {deny: {}}`),
			outcome: Skip, reason: "preconditions",
		},
		"a precondition that may end in an error": {
			policy: old(`context: [{name: c, configMap: {name: missing, namespace: shop}}], validate: {pattern: {spec: {hostPID: true}}},
  preconditions: {all: [{key: "{{ request.object.metadata.namespace }}", operator: AnyNotIn, value: "{{ c.data.exclude }}"}]}`),
			outcome: Unknown, reason: "ConfigMap",
		},
		"a match condition that may": {
			policy: inCEL("pods", `matchConditions: [{name: m, expression: "`+fetches+`"}]`, "object.spec.hostPID"), outcome: Unknown,
		},
		"a ConfigMap":             {policy: denyUnless("{name: c, configMap: {name: settings, namespace: shop}}", "c.data.app"), outcome: Fail},
		"a lookup in CEL":         {policy: inCEL("pods", "", "resource.Get('v1', 'configmaps', 'shop', 'settings').data.app == 'api'"), outcome: Pass},
		"a lookup that is barred": {policy: denyUnless("{name: c, configMap: {name: other, namespace: shop}}", "c.data.app"), outcome: Unknown, reason: "a right"},
		"a registry":              {policy: denyUnless("{name: c, imageRegistry: {reference: envoy}}", "c.registry"), outcome: Unknown},
		"a service":               {policy: denyUnless(`{name: c, apiCall: {service: {url: "https://example.com"}}}`, "c.app"), outcome: Unknown},
		"HTTP":                    {policy: inCEL("pods", "", fetches), outcome: Unknown, reason: "it needs"},
		"HTTP that cannot help":   {policy: inCEL("pods", "", fetches, "!object.spec.hostPID"), outcome: Fail},
		"the sender":              {policy: inCEL("pods", "", "request.userInfo.username == 'ana'"), outcome: Unknown},
	} {
		if got, reason := judged(t, each.policy, pod); got.outcome != each.outcome || !strings.Contains(reason, each.reason) {
			t.Errorf("%s: got %+v (%s)", name, got, reason)
		}
	}
}

func TestAPatchMakesItsMapsAndFailsOnAListThatHasMoved(t *testing.T) {
	path := field.Keys("containers").Then(field.Step{InList: true, Name: "app"}).Then(field.Step{Key: "security"}).Then(field.Step{Key: "root"})
	changes := []field.Field{{Path: path, Value: plan.Value(false)}}
	patch, result, err := Patch([]byte(`{"containers":[{"name":"app"}]}`), changes)
	const want = `[{"op":"test","path":"/containers/0/name","value":"app"},{"op":"add","path":"/containers/0/security","value":{"root":false}}]`
	if string(patch) != want || string(plan.Lookup(result, "/containers/0/security/root")) != "false" {
		t.Errorf("got %s, %s, %v", patch, result, err)
	}
	if _, _, err := Patch([]byte(`{"containers":[{"name":"proxy"},{"name":"app"}]}`), changes); err == nil {
		t.Error("another container was patched")
	}
}
