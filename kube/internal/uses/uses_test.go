package uses

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube/internal/podspec"
	"github.com/kytop/kytop/kube/words"
)

func asJSON(t *testing.T, fields string) []byte {
	t.Helper()
	raw, err := yaml.YAMLToJSON([]byte("{" + fields + "}"))
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

func describe(lookups []Lookup) string {
	var texts []string
	for _, l := range lookups {
		if l.InOwnNamespace {
			l.Namespace = "OWN"
		}
		stage := map[Stage]string{Triggering: "trigger:", Following: "follow:", InBackground: "background:"}[l.Stage]
		texts = append(texts, words.Join(" ", stage, strings.Join(l.Verbs, ","), l.Type.Group, l.Type.String(), l.Namespace, l.Name, l.Entry))
	}
	return strings.Join(texts, "; ")
}

func TestTheLookupsOfARule(t *testing.T) {
	call := func(path string) string { return fmt.Sprintf(`context: [{name: s, apiCall: {urlPath: %q}}], `, path) }
	const reads, secrets = `validate: {message: "{{ s.kind }}"}`, "/api/v1/secrets"
	for rule, want := range map[string]string{
		call("/api/v1/namespaces/a/secrets/b") + reads:                                 "get secrets a b",
		call("/apis/apps/v1/namespaces/{{request.namespace}}/deployments?x=y") + reads: "list apps deployments OWN",
		call("/api/v1/namespaces/{{request.namespace}}") + reads:                       "get namespaces",
		call("/api/v1/namespaces/{{request.object.spec.from}}/secrets") + reads:        "",
		call("/api/v1/{{plural}}") + reads:                                             "",
		call("/api/v1/nodes/a/proxy") + reads:                                          "",
		call("/version") + reads:                                                       "",
		call(secrets) + `validate: {message: "s is {{request.s}}"}`:                    "",
		call(secrets) + `validate: {foreach: [{list: "s.items"}]}`:                     "list secrets",
		call(secrets) + `generate: {kind: Role, name: "{{s}}"}`:                        "background: list secrets",
		call(secrets) + `preconditions: [{key: "{{s}}"}], generate: {kind: Role}`:      "trigger: list secrets; background: list secrets",

		`context: [{name: a, configMap: {name: m}}, {name: s, variable: {jmesPath: a.data}}], ` + reads: "get configmaps default m",
		`context: [{name: s, globalReference: {name: all.names}}], ` + reads:                            "all",
		`generate: {kind: Secret, synchronize: true, clone: {namespace: a, name: b}}`:                   "background: get Secret a b; follow: list Secret",
		`generate: {cloneList: {namespace: a, kinds: [v1/Secret]}}`:                                     "background: get,list v1/Secret a",
		`generate: {kind: Policy, data: {context: [{name: s, configMap: {name: m}}], x: "{{s}}"}}`:      "",
		`mutate: {targets: [{kind: Secret, namespace: a}]}`:                                             "background: list Secret",
		`mutate: {targets: [{kind: Secret, namespace: a, name: b}]}`:                                    "",
	} {
		if got := describe(OfRule(asJSON(t, rule), "", nil).Lookups); got != want {
			t.Errorf("%s\ngot %q, want %q", rule, got, want)
		}
	}
}

func TestTheLookupsOfAnExpression(t *testing.T) {
	for _, each := range []struct{ expression, namespace, want string }{
		{expression: `resource.Get('v1', 'secrets', 'a', 'b').data`, want: "get secrets a b"},
		{expression: `[1].all(x, resource.list('apps/v1', 'deployments', object.metadata.namespace))`, want: "list apps deployments OWN"},
		{expression: `resource.List('v1', 'secrets', '')`, want: "list secrets"},
		{expression: `resource.Get('v1', 'secrets', 'b')`, namespace: "a", want: "get secrets a b"},
		{expression: `resource.Post('authorization.k8s.io/v1', 'subjectaccessreviews', {})`, want: "create authorization.k8s.io subjectaccessreviews"},
		{expression: `globalContext.Get('all', '')`, want: "all"},
		{expression: `variables.lazy`, want: "list nodes"},
		{expression: `resource.Get('v1', 'secrets', variables.where, 'b')`},
		{expression: `resource.Get('v1', variables.what, 'a', 'b')`},
		{expression: `"resource.List('v1', 'secrets', '')"`},
		{expression: `resource.Get(`},
	} {
		spec := fmt.Sprintf(`variables: [{name: lazy, expression: "resource.List('v1', 'nodes', '')"}], validations: [{expression: %q}]`, each.expression)
		if got := describe(OfCELPolicy(asJSON(t, spec), each.namespace).Lookups); got != each.want {
			t.Errorf("%s\ngot %q, want %q", each.expression, got, each.want)
		}
	}
}

func TestWhichMutationsChangeWhatIsImmutable(t *testing.T) {
	pod := asJSON(t, `spec: {dnsPolicy: ClusterFirst, tolerations: [{key: own}], nodeSelector: {zone: a},
  containers: [{name: c, image: "ours/a:1", imagePullPolicy: IfNotPresent, args: [a], resources: {limits: {cpu: "1"}}}]}`)
	merge := func(spec string) string { return `mutate: {patchStrategicMerge: {spec: {` + spec + `}}}` }
	patch := func(text string) string { return fmt.Sprintf(`mutate: {patchesJson6902: %q}`, text) }
	apply := func(text string) string {
		return fmt.Sprintf(`mutations: [{applyConfiguration: {expression: %q}}]`, text)
	}
	celPatch := func(text string) string { return fmt.Sprintf(`mutations: [{jsonPatch: {expression: %q}}]`, text) }
	const harmless, no, maybe, yes = "harmless", "unchanged", "may change", "changed"
	for text, want := range map[string]string{
		merge(`nodeSelector: {pool: a}`):                                               yes,
		merge(`nodeSelector: {zone: a}`):                                               no,
		merge(`nodeSelector: {+(zone): b}`):                                            no,
		merge(`nodeSelector: {zone: "{{zone}}"}`):                                      maybe,
		merge(`hostNetwork: false`):                                                    no,
		merge(`+(automountServiceAccountToken): false`):                                yes,
		merge(`containers: [{(name): "*", imagePullPolicy: Always}]`):                  yes,
		merge(`containers: [{(image): "theirs/*", imagePullPolicy: Always}]`):          no,
		merge(`containers: [{name: c, resources: {limits: {cpu: 1000m}}}]`):            no,
		merge(`containers: [{name: sidecar, image: b, args: [a]}]`):                    yes,
		merge(`containers: [{<(image): "ours/*"}], imagePullSecrets: [{name: a}]`):     maybe,
		merge(`tolerations: [{key: other}]`):                                           yes,
		merge(`containers: [{(name): "*", image: b}]`):                                 harmless,
		merge(`+(dnsPolicy): Default, activeDeadlineSeconds: 9, replicas: 2`):          harmless,
		merge(`hostname: "{{request.operation}}"`):                                     harmless,
		`mutate: {patchStrategicMerge: {metadata: {labels: {a: b}}}}`:                  harmless,
		`mutate: {targets: [{kind: Pod}], patchStrategicMerge: {spec: {hostname: a}}}`: harmless,
		`mutate: {foreach: [{list: request.object.spec.containers, patchStrategicMerge: {spec: {containers: [
  {name: "{{element.name}}", resources: {requests: {+(cpu): 10m}}}]}}}]}`: yes,

		patch(`[{op: add, path: /spec/containers/0/args/-, value: a}]`):                        yes,
		patch(`[{op: remove, path: /spec/affinity}]`):                                          no,
		patch(`[{op: add, path: /spec/tolerations/-, value: {key: a}}]`):                       harmless,
		patch(`[{op: replace, path: /spec/containers/{{elementIndex}}/image, value: {{a}} }]`): harmless,

		apply(`Object{spec: Object.spec{hostname: 'a'}}`):                                                                               yes,
		apply(`Object{spec: Object.spec{nodeSelector: {'pool': 'a'}}}`):                                                                 harmless,
		apply(`Object{spec: Object.spec{nodeSelector: {'pool': 'a'}}}`) + `, evaluation: {useServerSideApply: true}`:                    yes,
		apply(`has(object.spec.a) ? Object{} : Object{spec: Object.spec{hostname: 'a'}}`):                                               maybe,
		apply(`request.operation == 'CREATE' ? Object{spec: Object.spec{hostname: 'a'}} : Object{}`):                                    harmless,
		apply(`Object{spec: Object.spec{containers: object.spec.containers.map(c, Object.spec.containers{name: c.name, tty: true})}}`):  yes,
		apply(`Object{spec: Object.spec{containers: object.spec.containers.map(c, Object.spec.containers{name: c.name, image: 'b'})}}`): harmless,
		apply(`Object{spec: Object.spec{containers: variables.rewritten}}`):                                                             harmless,
		celPatch(`[JSONPatch{op: 'add', path: '/spec/hostname', value: 'a'}]`):                                                          yes,
		celPatch(`[0].map(i, JSONPatch{op: 'add', path: '/spec/containers/' + string(i) + '/tty', value: true})`):                       maybe,
		celPatch(`[0].map(i, JSONPatch{op: 'replace', path: '/spec/containers/' + string(i) + '/image', value: 'b'})`):                  harmless,
	} {
		writes := append(OfRule(asJSON(t, text), "", nil).Immutable, OfCELPolicy(asJSON(t, text), "").Immutable...)
		got := harmless
		if len(writes) > 0 {
			got = map[podspec.Change]string{podspec.Unchanged: no, podspec.MayChange: maybe, podspec.Changed: yes}[podspec.Changes(writes, pod)]
		}
		if got != want {
			t.Errorf("%s\ngot %q, want %q", text, got, want)
		}
	}
}

// FuzzReadingARule is about policies that anyone with a namespace can write.
func FuzzReadingARule(f *testing.F) {
	f.Add(`{"mutate":{"patchStrategicMerge":{"spec":{"containers":[{"(name)":"*","env":[{"name":"a"}]}],"tolerations":[[]]}}}}`)
	f.Add(`{"mutate":{"patchesJson6902":"[{op: add, path: /spec/containers/9/-}]"},"context":[{"apiCall":{"urlPath":"/apis/a"}}]}`)
	f.Add(`{"mutations":[{"applyConfiguration":{"expression":"Object{spec: a ? {'hostname': [resource.Get('v1', 'a')]} : b.map(c, d)}"}}]}`)
	f.Fuzz(func(_ *testing.T, text string) {
		writes := append(OfRule([]byte(text), "a", nil).Immutable, OfCELPolicy([]byte(text), "").Immutable...)
		podspec.Changes(writes, []byte(`{"spec":{"containers":[{"name":"a"}],"tolerations":[{}]}}`))
	})
}
