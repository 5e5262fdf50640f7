package convert

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/mutation"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
)

func yamlAsJSON(t *testing.T, text string) json.RawMessage {
	t.Helper()
	raw, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

const refusedByMutation = "refused"

// storedAs applies the successors in the order of their names. An object is written "Kind {fields}".
func storedAs(t *testing.T, conversion Conversion, object string) json.RawMessage {
	t.Helper()
	kind, fields, _ := strings.Cut(object, " ")
	request := mutation.Request{Ref: plan.Ref{APIVersion: "v1", Kind: kind, Namespace: "shop"}, Operation: "CREATE",
		User: &expr.User{Name: "ana"}}
	request.Object = yamlAsJSON(t, fields)
	var successors []Object
	for _, item := range conversion.Items {
		if item.Status != Exact {
			t.Fatalf("%s: %s", item.Status, item.Reason)
		}
		successors = append(successors, item.Objects...)
	}
	slices.SortFunc(successors, func(a, b Object) int { return strings.Compare(a.Name, b.Name) })
	for _, each := range successors {
		var err error
		request.Object, err = mutation.Apply(each.Manifest, request)
		if _, failed := errors.AsType[mutation.FailedError](err); failed {
			return yamlAsJSON(t, refusedByMutation)
		} else if err != nil {
			t.Fatal(err)
		}
	}
	return request.Object
}

func merging(patch string) string { return "mutate: {patchStrategicMerge: " + patch + "}" }

func inContainers(items string) string { return "{spec: {containers: [" + items + "]}}" }

func patchOf(operations string) string { return fmt.Sprintf("patchesJson6902: %q", operations) }

func forContainers(more string) string {
	return "mutate: {foreach: [{list: request.object.spec.containers, " + more + "}]}"
}

// Each result is what Kyverno's old kinds store.
func TestConvertedMutationsStoreTheSameObject(t *testing.T) {
	for name, each := range map[string]struct {
		kind, rule string
		stores     map[string]string
	}{
		"a label goes into a controller's template": {"Pod", merging("{metadata: {labels: {a/b: c}}}"), map[string]string{
			"Pod {metadata: {}}": "{metadata: {labels: {a/b: c}}}",
			"CronJob {spec: {jobTemplate: {spec: {template: {}}}}}": "{spec: {jobTemplate: {spec: {template: {metadata: {labels: {a/b: c}}}}}}}",
		}},
		"+() keeps, null removes, and a number over a string becomes one": {
			"ConfigMap", merging("{data: {+(a): new, b: null, c: 4}}"), map[string]string{
				"ConfigMap {data: {a: old, b: old, c: old}}": "{data: {a: old, c: '4'}}",
			}},
		"a condition anywhere holds back the whole patch": {"ConfigMap", merging("{metadata: {labels: {(a): 'x*'}}, data: {b: c}}"),
			map[string]string{
				"ConfigMap {metadata: {labels: {a: xy}}}": "{metadata: {labels: {a: xy}}, data: {b: c}}",
				"ConfigMap {metadata: {}}":                "{metadata: {}}",
			}},
		"a global anchor wants one item": {"Pod", merging("{spec: {hostname: h, volumes: [{<(emptyDir): {}}]}}"), map[string]string{
			"Pod {spec: {volumes: [{name: a}, {name: b, emptyDir: {}}]}}": "{spec: {hostname: h, volumes: [{name: a}, {name: b, emptyDir: {}}]}}",
			"Pod {spec: {}}": "{spec: {}}",
		}},
		"named items move to the front": {"Pod", merging(inContainers("{name: z, image: i}, {name: b, tty: true}")), map[string]string{
			"Pod " + inContainers("{name: a}, {name: b, image: j}"): inContainers("{name: z, image: i}, {name: b, image: j, tty: true}, {name: a}"),
		}},
		"and so do those that an anchor matches": {"Pod", merging(inContainers("{(image): 'x*', tty: true}")), map[string]string{
			"Pod " + inContainers("{name: a, image: i}, {name: b, image: x}"): inContainers("{name: b, image: x, tty: true}, {name: a, image: i}"),
		}},
		"the first item decides +() for all": {"Pod", merging(inContainers("{(name): '*', +(workingDir): /w}")), map[string]string{
			"Pod " + inContainers("{name: a}, {name: b, workingDir: /b}"): inContainers("{name: a, workingDir: /w}, {name: b, workingDir: /w}"),
			"Pod " + inContainers("{name: a, workingDir: /a}, {name: b}"): inContainers("{name: a, workingDir: /a}, {name: b}"),
		}},
		"ports stay in place": {"Service", merging("{spec: {ports: [{port: 2, protocol: TCP, name: b}, {port: 3, protocol: TCP}]}}"),
			map[string]string{
				"Service {spec: {ports: [{port: 1, protocol: TCP}, {port: 2, protocol: TCP}]}}": "{spec: {ports: [{port: 3, protocol: TCP}, " +
					"{port: 1, protocol: TCP}, {port: 2, protocol: TCP, name: b}]}}",
			}},
		"a custom kind's list is replaced": {"Widget", merging("{spec: {containers: [{name: z}]}, metadata: {finalizers: [z]}}"),
			map[string]string{
				"Widget {metadata: {finalizers: [a]}, spec: {containers: [{name: a}]}}": "{metadata: {finalizers: [z]}, " +
					"spec: {containers: [{name: z}]}}",
			}},
		"a missing variable is an error even where no anchor lets it be written": {
			"ConfigMap", merging("{data: {+(a): '{{ request.object.data.b }}'}}"), map[string]string{
				"ConfigMap {data: {a: x}}": refusedByMutation, "ConfigMap {data: {b: x}}": "{data: {a: x, b: x}}",
			}},
		"an object may have no name yet": {"ConfigMap", merging(`{data: {a: "{{ request.object.metadata.name || 'none' }}"}}`), map[string]string{
			"ConfigMap {metadata: {generateName: a}}": "{metadata: {generateName: a}, data: {a: none}}",
		}},
		"add makes parents, remove passes over a missing path, and replace needs its own": {
			"Widget", "mutate: {" + patchOf("[{op: add, path: /a/b/-, value: 1}, {op: remove, path: /x/y}, {op: replace, path: /c, value: 2}]") +
				"}",
			map[string]string{"Widget {c: 0}": "{a: {b: [1]}, c: 2}", "Widget {}": refusedByMutation},
		},
		"an operation sees those before it": {
			"Widget", "mutate: {" + patchOf("[{op: remove, path: /a/0}, {op: remove, path: /a/0}, {op: test, path: /b, value: 1}]") + "}",
			map[string]string{"Widget {a: [1], b: 1}": "{a: [], b: 1}", "Widget {a: [1], b: 2}": refusedByMutation},
		},
		"but its variables do not": {
			"Widget", "mutate: {" + patchOf(`[{op: remove, path: /a/0}, {op: replace, path: /a/0, value: "{{ request.object.a[0] }}!"}]`) + "}",
			map[string]string{"Widget {a: [b, c]}": "{a: [b!]}"},
		},
		"a foreach merges backwards": {
			"Pod", forContainers("patchStrategicMerge: {metadata: {labels: {last: '{{ element.name }}', +(first): '{{ element.name }}'}}}"),
			map[string]string{"Pod " + inContainers("{name: a}, {name: b}"): "{metadata: {labels: {last: a, first: b}}, " +
				"spec: {containers: [{name: a}, {name: b}]}}"},
		},
		"and moves the items that pass to the front": {"Pod", forContainers(
			"preconditions: {all: [{key: '{{ element.name }}', operator: NotEquals, value: a}]}, patchStrategicMerge: " +
				inContainers("{name: '{{ element.name }}', image: 'm/{{ element.name }}'}")), map[string]string{
			"Pod " + inContainers("{name: a}, {name: b}, {name: c}"): inContainers("{name: b, image: m/b}, {name: c, image: m/c}, {name: a}"),
		}},
		"elements share a parent that is made once": {
			"Pod", forContainers(patchOf(`[{op: add, path: "/metadata/labels/{{ element.name }}", value: "{{ elementIndex }}"}]`)),
			map[string]string{"Pod {metadata: {}, spec: {containers: [{name: a}, {name: b}]}}": "{metadata: {labels: {a: '0', b: '1'}}, " +
				"spec: {containers: [{name: a}, {name: b}]}}"},
		},
		"a later entry keeps the rule's variables": {"ConfigMap",
			"context: [{name: was, variable: {jmesPath: request.object.data.a}}], mutate: {foreach: [" +
				"{list: request.operation, patchStrategicMerge: {data: {a: '{{ was }}!'}}}, " +
				"{list: request.operation, patchStrategicMerge: {data: {b: '{{ was }} {{ request.object.data.a }}'}}}]}", map[string]string{
				"ConfigMap {data: {a: x}}": "{data: {a: x!, b: x x!}}",
			}},
	} {
		t.Run(name, func(t *testing.T) {
			conversion := converted(t, policyOf(each.kind, each.rule, ""))
			for object, want := range each.stores {
				if got := storedAs(t, conversion, object); !plan.Same(got, yamlAsJSON(t, want)) {
					t.Errorf("%s becomes %s, want %s", object, got, want)
				}
			}
		})
	}
}

func mutateRules(kind, name, spec string, rules ...string) string {
	for i, rule := range rules {
		rules[i] = fmt.Sprintf("{name: r%c, match: {any: [{resources: {kinds: [%s]}}]}, %s}", 'z'-i, kind, rule)
	}
	return fmt.Sprintf("apiVersion: kyverno.io/v1\nkind: ClusterPolicy\nmetadata: {name: %s}\nspec: {rules: [%s], %s}", name,
		strings.Join(rules, ", "), spec)
}

func TestMutateRulesKeepTheirOrderHoweverLongTheName(t *testing.T) {
	for _, name := range []string{"p", strings.Repeat("long", 15)} {
		conversion := converted(t, mutateRules("ConfigMap", name, "", merging("{data: {a: x}}"), merging("{data: {a: '{{ @ }}y'}}")))
		if got := storedAs(t, conversion, "ConfigMap {}"); !plan.Same(got, yamlAsJSON(t, "data: {a: xy}")) {
			t.Errorf("%s: got %s", name, got)
		}
		for _, item := range conversion.Items {
			if made := item.Objects[0]; len(made.Name) > longestName ||
				plan.Lookup(made.Manifest, "/spec/webhookConfiguration/timeoutSeconds") == nil {
				t.Errorf("%s is too long, or shares a webhook", made.Name)
			}
		}
	}
}

func TestMutationsThatAreNotExactSayWhy(t *testing.T) {
	sidecar := merging(inContainers("{name: side, image: i}"))
	for _, each := range []struct {
		policy, says string
		want         Status
	}{
		{policyOf("Pod", merging("{spec: {tolerations: [{key: a}]}}"), ""), "calls the old rule again", Differs},
		{policyOf("Pod", merging(inContainers("{(name): '*', env: [{(name): A, value: b}]}")), ""), "every later item", Differs},
		{policyOf("Pod", forContainers(patchOf("[{op: remove, path: '/spec/containers/{{elementIndex}}'}]")), ""), "ascending order", Differs},
		{policyOf("Pod", forContainers(patchOf("- {op: add, path: /spec/hostname, value: {{ element.name }} }")), ""), "no quotes", Differs},
		{mutateRules("Pod", "p", "", sidecar, merging(inContainers("{(name): side, +(imagePullPolicy): Never}"))), "now fills in", Differs},
		{mutateRules("Pod", "p", "failurePolicy: Ignore", merging("{spec: {hostname: '{{ request.name }}'}}"), sidecar), "drops this rule's",
			Differs},
		{policyOf("Pod", merging(inContainers("{name: a, args: ['(b|c)']}")), ""), "in parentheses", Manual},
		{policyOf("Pod", merging(inContainers(strings.Repeat("{name: a}, ", mostFields+1))), ""), "more than 400 fields", Manual},
		{mutateRules("Pod", "p", "applyRules: One", sidecar, sidecar), "applyRules", Manual},
		{policyOf("Pod", merging(inContainers("{(name): a, tty: true}, {(name): b, tty: true}")), ""), "several items with anchors", Manual},
		{policyOf("Pod", "mutate: {"+patchOf("{{ request.object.patch }}")+"}", ""), "no list of operations", Manual},
		{policyOf("Pod", sidecar, "admission: false"), "admission: false", Manual},
	} {
		items := converted(t, each.policy).Items
		if last := items[len(items)-1]; last.Status != each.want || !strings.Contains(last.Reason, each.says) {
			t.Errorf("%s\nis %s: %s", each.policy, last.Status, last.Reason)
		}
	}
}

func oldObjectOf(t *testing.T, policy string) Object {
	return Object{Ref: plan.Ref{APIVersion: "kyverno.io/v1", Kind: "ClusterPolicy", Name: "p"}, Manifest: yamlAsJSON(t, policy)}
}

const restartsWeb = `mutate: {targets: [{apiVersion: apps/v1, kind: Deployment, name: "web-*", namespace: "{{ request.namespace }}"}],
  patchStrategicMerge: {metadata: {labels: {seen: "{{ request.object.metadata.name }}-{{ target.metadata.name }}"}}}}`

func TestWithTargetsTheObjectIsTheTargetAndInstallingChangesNothing(t *testing.T) {
	var spec mutatingSpec
	item := converted(t, policyOf("Secret", restartsWeb, "")).Items[0]
	if item.Status != Differs || json.Unmarshal(plan.Lookup(item.Objects[0].Manifest, "/spec"), &spec) != nil {
		t.Fatalf("%+v", item)
	}
	for got, want := range map[string]string{
		spec.TargetMatchConstraints.Expression:   "resource.List('apps/v1', 'deployments', request.namespace)",
		spec.TargetMatchConditions[0].Expression: "object.metadata.name.startsWith('web-')",
		spec.MatchConditions[0].Expression:       "has(request.userInfo.username)",
		spec.Variables[0].Expression:             "request.object.metadata.name + '-' + object.metadata.name",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestMutationsSayWhatAnOlderReleaseLacks(t *testing.T) {
	for _, each := range []struct {
		release, rule string
		want          Status
	}{
		{"1.18.2", merging("{metadata: {labels: {a: b}}}"), Differs},
		{"1.18.2", restartsWeb, Manual},
		{"1.17.1", merging("{metadata: {labels: {by: '{{ serviceAccountName }}'}}}"), Manual},
		{"1.15.2", merging(inContainers("{(name): '*', tty: true, stdin: true}")), Manual},
		{"1.16.4", merging(inContainers("{(name): '*', tty: true, stdin: true}")), Differs},
	} {
		conversion, err := All([]Object{oldObjectOf(t, policyOf("Pod", each.rule, ""))}, Cluster{Release: new(release.Parse(each.release))})
		if err != nil || conversion.Items[0].Status != each.want {
			t.Errorf("%s on %s: %+v, %v", each.rule, each.release, conversion.Items, err)
		}
	}
}

func TestWhatARuleWritesAndWhetherItRepeats(t *testing.T) {
	for rule, want := range map[string]struct {
		paths   []string
		repeats bool
	}{
		merging("{metadata: {labels: {(a): b, +(c): d, '{{ e }}': f}}}"): {paths: []string{"metadata labels c", "metadata labels *"}},
		forContainers("patchStrategicMerge: " + inContainers("{(name): '{{ element.name }}', image: 'm/{{ element.image }}'}")): {
			paths: []string{"spec containers * image"}, repeats: true,
		},
		"mutate: {" + patchOf("[{op: add, path: /a~1b/-, value: 1}]") + "}": {paths: []string{"a/b *"}, repeats: true},
		"mutate: {" + patchOf("[{op: remove, path: /a/b}]") + "}":           {paths: []string{"a b"}},
		restartsWeb: {},
	} {
		old := oldObjectOf(t, policyOf("Pod", rule, ""))
		paths := lists.Map(Writes(old, "r"), func(path []string) string { return strings.Join(path, " ") })
		again := repeats(writesOfRule(old, "r"))
		if len(paths)+len(want.paths) > 0 && !reflect.DeepEqual(paths, want.paths) || again != want.repeats {
			t.Errorf("%s writes %q, and repeats: %t", rule, paths, again)
		}
	}
}

func TestAutogenComesAfterARuleAboutControllers(t *testing.T) {
	second := "}, {name: s, match: {any: [{resources: {kinds: [Job]}}]}, " + merging("{spec: {template: {spec: {hostname: b}}}}")
	if first := converted(t, policyOf("Pod", merging("{spec: {hostname: a}}")+second, "")).Items[0]; first.Status != Differs {
		t.Errorf("%+v", first)
	}
}
