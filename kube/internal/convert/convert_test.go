package convert

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kytop/kytop/kube/backup"
)

func converted(t testing.TB, documents ...string) Conversion {
	t.Helper()
	entries, err := backup.Parse(strings.NewReader("---\n" + strings.Join(documents, "\n---\n")))
	if err != nil {
		t.Fatal(err)
	}
	conversion, err := Manifests(entries)
	if err != nil {
		t.Fatal(err)
	}
	return conversion
}

// policyOf has one rule about a kind, and further fields of the spec.
func policyOf(kind, rule, spec string) string {
	return fmt.Sprintf("apiVersion: kyverno.io/v1\nkind: ClusterPolicy\nmetadata: {name: p}\n"+
		"spec: {rules: [{name: r, match: {any: [{resources: {kinds: [%s]}}]}, %s}], %s}", kind, rule, spec)
}

const (
	wantsTeam   = `pattern: {metadata: {labels: {team: "?*"}}}`
	labelled    = "{metadata: {labels: {team: a}}}"
	bare        = "{spec: {containers: []}}"
	bareWorker  = "{metadata: {labels: {team: a}}, spec: {template: {spec: {containers: []}}}}"
	bareCronJob = "{spec: {jobTemplate: {spec: {template: {spec: {containers: []}}}}}}"
)

func deny(key, operator, value string) string {
	return fmt.Sprintf("validate: {deny: {conditions: {all: [{key: %q, operator: %s, value: %s}]}}}", key, operator, value)
}

// The checks themselves are judged by the Kyverno CLI, in cmd/internal/e2e. These are what it cannot send, and the traps by name.
func TestConvertedPoliciesActAsTheOldOnes(t *testing.T) {
	exception := func(rules, resources string) string {
		return "apiVersion: kyverno.io/v2\nkind: PolicyException\nmetadata: {name: e, namespace: x}\n" +
			"spec: {exceptions: [{policyName: p, ruleNames: [" + rules + "]}], match: {any: [{resources: {" + resources + "}}]}}"
	}
	for name, each := range map[string]struct {
		given    []string
		outcomes map[string]string
	}{
		"no action means Audit, and autogen reads the template": {
			given: []string{policyOf("Pod", "validate: {"+wantsTeam+"}", "")},
			outcomes: map[string]string{
				"CREATE Pod prod " + bare: "Audit", "CREATE Pod prod " + labelled: "pass", "DELETE Pod prod " + bare: "pass",
				"CREATE Deployment prod " + bareWorker: "Audit", "CREATE ReplicationController prod " + bareWorker: "Audit",
				"CREATE CronJob prod " + bareCronJob: "Audit",
			},
		},
		"an existing violator may be updated": {
			given:    []string{policyOf("Pod", "validate: {failureAction: Enforce, "+wantsTeam+"}", "")},
			outcomes: map[string]string{"CREATE Pod prod " + bare: "Deny", "UPDATE Pod prod " + bare: "pass", "UPDATE Job prod " + bareWorker: "pass"},
		},
		"unless that is turned off": {
			given:    []string{policyOf("Pod", "validate: {failureAction: Enforce, allowExistingViolations: false, "+wantsTeam+"}", "")},
			outcomes: map[string]string{"UPDATE Pod prod " + bare: "Deny"},
		},
		"or only an override enforces": {
			given:    []string{policyOf("Pod", "validate: {"+wantsTeam+"}", `validationFailureActionOverrides: [{action: Enforce, namespaces: ["pr*"]}]`)},
			outcomes: map[string]string{"UPDATE Pod prod " + bare: "Deny", "CREATE Pod dev " + bare: "Audit"},
		},
		"a rule's action and an override of the spec must both enforce": {
			given: []string{policyOf("Pod", "validate: {failureAction: Audit, "+wantsTeam+"}",
				"validationFailureActionOverrides: [{action: Enforce, namespaces: [prod]}]")},
			outcomes: map[string]string{"CREATE Pod prod " + bare: "Audit"},
		},
		"an override by labels": {
			given: []string{policyOf("Pod",
				"validate: {failureAction: Enforce, failureActionOverrides: [{action: Audit, namespaceSelector: {matchLabels: {tier: dev}}}], "+wantsTeam+"}", "")},
			outcomes: map[string]string{"CREATE Pod prod " + bare: "Deny", "CREATE Pod dev " + bare: "Audit"},
		},
		"a deny reads the old object on a DELETE": {
			given:    []string{policyOf("ConfigMap", deny("{{ request.object.metadata.labels.team || '' }}", "Equals", "a"), "")},
			outcomes: map[string]string{"DELETE ConfigMap prod " + labelled: "Audit", "DELETE ConfigMap prod {}": "pass"},
		},
		"a missing key is refused under Fail": {
			given:    []string{policyOf("ConfigMap", deny("{{ request.object.data.a }}", "Equals", "b"), "validationFailureAction: Enforce")},
			outcomes: map[string]string{"CREATE ConfigMap prod {}": "Deny", "CREATE ConfigMap prod {data: {a: c}}": "pass"},
		},
		"and admitted under Ignore": {
			given: []string{policyOf("ConfigMap", deny("{{ request.object.data.a }}", "Equals", "b"),
				"validationFailureAction: Enforce, failurePolicy: Ignore")},
			outcomes: map[string]string{"CREATE ConfigMap prod {}": "pass", "CREATE ConfigMap prod {data: {a: b}}": "Deny"},
		},
		"a number is no word to NotEquals, and matches no wildcard": {
			given:    []string{policyOf("ConfigMap", deny("{{ request.object.data.a || '' }}", "NotEquals", `"?*"`), "")},
			outcomes: map[string]string{`CREATE ConfigMap prod {data: {a: "3"}}`: "Audit", "CREATE ConfigMap prod {data: {a: red}}": "pass"},
		},
		"a wildcard in the object is one too": {
			given: []string{policyOf("Pod", deny("{{ request.object.spec.containers[].args[] }}", "AnyIn", "[secrets]"), "")},
			outcomes: map[string]string{
				`CREATE Pod prod {spec: {containers: [{args: ["s*"]}]}}`: "Audit", `CREATE Pod prod {spec: {containers: [{args: ['s.*', '\E(']}, {}]}}`: "pass",
			},
		},
		"a missing quantity is 0": {
			given: []string{policyOf("Pod", `validate: {pattern: {spec: {overhead: {memory: "<=2Gi"}}}}`, "")},
			outcomes: map[string]string{
				"CREATE Pod prod {spec: {overhead: {}}}": "pass", "CREATE Pod prod {spec: {}}": "Audit",
				"CREATE Pod prod {spec: {overhead: {memory: 2048Mi}}}": "pass", "CREATE Pod prod {spec: {overhead: {memory: 3G}}}": "Audit",
			},
		},
		"subjects and namespaces are excluded": {
			given: []string{policyOf("Pod", "exclude: {any: [{subjects: [{kind: Group, name: 'dev?'}], resources: {namespaces: [dev]}}]}, "+
				"validate: {"+wantsTeam+"}", "")},
			outcomes: map[string]string{"CREATE Pod dev " + bare: "pass", "CREATE Pod prod " + bare: "Audit"},
		},
		"an exception covers the rules that it names": {
			given: []string{policyOf("Pod", "validate: {"+wantsTeam+"}", ""), exception("r, autogen-cronjob-r", `names: ["w*"]`)},
			outcomes: map[string]string{
				"CREATE Pod prod " + bare: "excepted", "CREATE CronJob prod " + bareCronJob: "excepted", "CREATE Deployment prod " + bareWorker: "Audit",
				"CREATE Pod prod {metadata: {name: api}}": "Audit",
			},
		},
		"CEL keeps its tests for an absent object, and its autogen": {
			given: []string{policyOf("Pod", `celPreconditions: [{name: new, expression: "oldObject == null"}], `+
				`validate: {cel: {expressions: [{expression: "object.spec.?hostPID.orValue(false)"}]}}`, "")},
			outcomes: map[string]string{
				"CREATE Pod prod " + bare: "Audit", "UPDATE Pod prod " + bare: "pass", "CREATE Job prod {spec: {template: {spec: {hostPID: true}}}}": "pass",
			},
		},
		"text from a policy stays text": {
			given:    []string{policyOf("ConfigMap", `validate: {pattern: {data: {"a') || true || ('": "'\\\n)"}}}`, "")},
			outcomes: map[string]string{"CREATE ConfigMap prod {data: {}}": "Audit", `CREATE ConfigMap prod {data: {"a') || true || ('": "'\\\n)"}}`: "pass"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			item := converted(t, each.given...).Items[0]
			if item.Status != Exact {
				t.Fatalf("%s: %s", item.Status, item.Reason)
			}
			for request, want := range each.outcomes {
				if got := outcomeOf(t, item.Objects, request); got != want {
					t.Errorf("%s: got %s, want %s of\n%s", request, got, want, Conversion{Items: []Item{item}}.YAML())
				}
			}
		})
	}
}

// nested has anchors at each of its levels, which is the most work for its size.
func nested(levels int) string {
	pattern := `"?*"`
	for range levels {
		pattern = "{(a): b, =(c): " + pattern + ", d: [{(e): f, g: h}]}"
	}
	return pattern
}

func BenchmarkDeepestPattern(b *testing.B) {
	deepest := "{spec: " + nested(deepestPattern-2) + "}"
	for b.Loop() {
		converted(b, policyOf("example.com/v1/Widget", "validate: {anyPattern: ["+deepest+", "+deepest+"]}", ""))
	}
}

func TestWhatIsNotExactSaysWhy(t *testing.T) {
	for rule, want := range map[string]string{
		"validate: {podSecurity: {level: baseline, version: v1.9}}":    "manual Kyverno refuses",
		"validate: {manifests: {}}":                                    "manual manifests",
		deny("{{ semver_compare('1', '2') }}", "Equals", "true"):       "manual semver_compare",
		deny("{{ images.containers }}", "Equals", "a"):                 "manual images",
		deny("{{ a b }}", "Equals", "a"):                               "manual cannot be read",
		`validate: {pattern: {spec: {a: "$(./b)"}}}`:                   "manual $( )",
		"validate: {cel: {expressions: [{expression: authorizer.x}]}}": "manual authorizer",
		`validate: {pattern: {metadata: {labels: {"a*": b}}}}`:         "differs at random",
		`validate: {pattern: {spec: {hostname: "{{request.name}}"}}}`:  "differs compared as text",
		"validate: {pattern: " + nested(deepestPattern) + "}":          "manual nested more than",
	} {
		item := converted(t, policyOf("Pod", rule, "")).Items[0]
		status, reason, _ := strings.Cut(want, " ")
		if string(item.Status) != status || !strings.Contains(item.Reason, reason) || (item.Objects == nil) != (item.Status == Manual) {
			t.Errorf("%.80s is %s with %d objects: %s", rule, item.Status, len(item.Objects), item.Reason)
		}
	}
}

func TestTheOutputReadsAsIfWrittenByHand(t *testing.T) {
	got := converted(t, `
apiVersion: kyverno.io/v1
kind: Policy
metadata:
  name: ports
  namespace: shop
  labels: {team: a, kustomize.toolkit.fluxcd.io/name: all}
  annotations: {policies.kyverno.io/severity: high, policies.kyverno.io/minversion: 1.6.0}
spec:
  background: false
  emitWarning: true
  rules:
  - name: No high ports!
    match: {resources: {kinds: [Service]}}
    validate:
      message: Port {{ element.port }} of {{request.object.metadata.name}} is too high.
      foreach: [{list: request.object.spec.ports, pattern: {=(port): "<1024"}}]
  - {name: other, match: {resources: {kinds: [Service]}}, mutate: {}}`).YAML()
	const want = `apiVersion: policies.kyverno.io/v1
kind: NamespacedValidatingPolicy
metadata:
  name: ports-no-high-ports
  namespace: shop
  labels:
    team: a
  annotations:
    kytop/converted-from: Policy/ports
    kytop/converted-rule: No high ports!
    policies.kyverno.io/severity: high
spec:
  validationActions: [Audit, Warn]
  failurePolicy: Fail
  evaluation:
    background:
      enabled: false
  matchConstraints:
    resourceRules:
    - apiGroups: [""]
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [services]
  variables:
  - name: alreadyInvalid
    expression: |-
      request.operation == 'UPDATE' &&
      oldObject.spec.?ports.orValue([]).exists(port, port.?port.orValue(0) >= 1024)
  - name: failing
    expression: object.spec.?ports.orValue([]).filter(port, port.?port.orValue(0) >= 1024)
  validations:
  - expression: size(variables.failing) == 0 || variables.alreadyInvalid
    messageExpression: |-
      'Port ' +
      string(variables.failing[0].?port.orValue('')) +
      ' of ' +
      string(object.metadata.name) +
      ' is too high.'
`
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestNewNamesAreShortAndDistinct(t *testing.T) {
	var rules []string
	for _, name := range []string{"a b", "A_B", strings.Repeat("x", 62) + "1", strings.Repeat("x", 62) + "2"} {
		rules = append(rules, fmt.Sprintf("{name: %q, match: {resources: {kinds: [Secret]}}, validate: {deny: {}}}", name))
	}
	names := map[string]bool{}
	for _, item := range converted(t, "apiVersion: kyverno.io/v1\nkind: ClusterPolicy\nmetadata: {name: p}\nspec: {rules: ["+strings.Join(rules, ", ")+"]}").Items {
		if name := item.Objects[0].Name; len(name) <= longestName {
			names[name] = true
		}
	}
	if len(names) != len(rules) || !names["p-a-b"] {
		t.Error(names)
	}
}
