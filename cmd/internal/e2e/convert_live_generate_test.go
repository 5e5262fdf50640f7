package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// generateRule makes ConfigMaps in gen-made for the ServiceAccounts of gen-triggers. Their names start with the policy's.
func (g generator) generateRule(policy, rule string, synchronize, mayFail bool, trigger string) string {
	target := fmt.Sprintf(`apiVersion: v1, kind: ConfigMap, namespace: gen-made, name: "%s-%s-{{request.object.metadata.name}}"`, policy, rule)
	// Kyverno may undo its own update of a synchronized object, so those hold nothing that changes with the trigger.
	read := map[bool]string{false: "labels", true: "annotations"}[synchronize]
	forms := []string{
		target + `, data: {metadata: {labels: {tier: "{{request.object.metadata.` + read + `.tier || 'none'}}"}}, immutable: false, data: {a: b}}`,
		target + `, data: {data: {"{{request.object.metadata.name}}": "in {{request.namespace}}"}}`,
		target + `, clone: {namespace: gen-sources, name: plain}`,
	}
	failing := []string{
		target + `, data: {data: {team: "{{request.object.metadata.` + read + `.team}}"}}`,
		target + `, clone: {namespace: gen-sources, name: missing}`,
		fmt.Sprintf(`foreach: [{list: "request.object.secrets", preconditions: {all: [{key: "{{element.name}}", operator: NotEquals, value: x}]},
      apiVersion: v1, kind: ConfigMap, namespace: gen-made, name: "%s-%s-{{request.object.metadata.name}}-{{element.name}}", data: {data: {a: b}}}]`,
			policy, rule),
	}
	if mayFail {
		forms = append(forms, failing...)
	}
	return fmt.Sprintf("{name: %s, %s, generate: {synchronize: %t, %s}}", rule, trigger, synchronize, g.pick(forms...))
}

func (g generator) generatePolicy(name string) string {
	trigger := fmt.Sprintf(`match: {any: [{resources: {kinds: [ServiceAccount], namespaces: [gen-triggers], names: ["t-*"]%s}}]}%s`,
		g.pick("", "", ", selector: {matchLabels: {tier: gold}}"),
		g.pick("", "", `, preconditions: {all: [{key: "{{request.object.metadata.labels.team || ''}}", operator: NotEquals, value: red}]}`,
			", exclude: {any: [{resources: {names: [t-b]}}]}"))
	synchronize := g.pick("on", "off") == "on"
	names := strings.Fields(g.pick("a", "a", "a b"))
	// Synchronized rules share a policy, and the conversion says that it differs where one of them fails.
	mayFail := !synchronize || len(names) == 1
	var rules []string
	for _, rule := range names {
		rules = append(rules, g.generateRule(name, rule, synchronize, mayFail, trigger))
	}
	return fmt.Sprintf("{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: %s}, spec: {rules: [%s]}}", name, strings.Join(rules, ", "))
}

// Clones keep their names, so only one trigger may make each.
var clonePolicies = map[string]string{
	"clone":     `apiVersion: v1, kind: ConfigMap, namespace: gen-made, name: clone-one, clone: {namespace: gen-sources, name: clone-one}`,
	"clonelist": `namespace: gen-made, cloneList: {namespace: gen-sources, kinds: [v1/ConfigMap], selector: {matchLabels: {copy: "yes"}}}`,
}

const generateSources = `{apiVersion: v1, kind: ConfigMap, metadata: {namespace: gen-sources, name: plain, labels: {a: b}, annotations: {c: d}}, data: {v: "1"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: gen-sources, name: clone-one}, data: {v: "1"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: gen-sources, name: clonelist-in, labels: {copy: "yes"}}, data: {v: "1"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: gen-sources, name: clonelist-out}, data: {v: "1"}}`

// made waits until the generated objects have stood still for some seconds, and gives each without Kyverno's own labels.
func (c *cluster) made() (objects map[string]string) {
	client, _ := c.find("configmaps gen-made/")
	for still := 0; still < 12; still++ {
		time.Sleep(time.Second)
		list, err := client.List(c.t.Context(), metav1.ListOptions{})
		check(c.t, err)
		now := map[string]string{}
		for _, item := range list.Items {
			labels := item.GetLabels()
			maps.DeleteFunc(labels, func(key, _ string) bool { return strings.HasPrefix(key, "generate.kyverno.io/") })
			now[item.GetName()] = asJSON([]any{labels, item.GetAnnotations(), item.Object["data"], item.Object["immutable"]})
		}
		if !maps.Equal(now, objects) {
			objects, still = now, 0
		}
	}
	return objects
}

var generateSteps = []string{"the triggers are made", "a source changes", "objects are edited and triggers updated", "a trigger is deleted"}

// lifeOfTriggers gives the generated objects after each of generateSteps.
func (c *cluster) lifeOfTriggers() (states []map[string]string) {
	c.settle()
	for name, rest := range map[string]string{
		"t-a": "annotations: {team: x, tier: y1}, labels: {team: blue, tier: gold}}, secrets: [{name: x}, {name: p}, {name: q}]", "t-b": "labels: {team: red}}",
		"t-c": "labels: {tier: gold}}", "t-d": "labels: {team: blue, tier: gold}}", "other": "labels: {team: blue, tier: gold}}",
	} {
		check(c.t, c.install("{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: gen-triggers, name: "+name+", "+rest+"}"))
	}
	states = append(states, c.made())
	for _, source := range []string{"plain", "clone-one", "clonelist-in"} {
		c.patch("configmaps gen-sources/"+source, `{data: {v: "2"}}`)
	}
	states = append(states, c.made())
	for name := range states[1] {
		if strings.HasSuffix(name, "-t-d") {
			c.patch("configmaps gen-made/"+name, `{data: {edited: "yes"}}`)
		}
	}
	c.patch("serviceaccounts gen-triggers/t-a", `{metadata: {labels: {team: red, tier: null}}}`)
	c.patch("serviceaccounts gen-triggers/t-b", `{metadata: {labels: {team: green, tier: gold}}}`)
	c.patch("serviceaccounts gen-triggers/t-d", `{metadata: {labels: {team: green}}}`)
	states = append(states, c.made())
	c.remove("serviceaccounts gen-triggers/t-d")
	return append(states, c.made())
}

func (c *cluster) withGenerateWorld(name string, run func(c *cluster)) {
	c.stage(name, func(c *cluster) {
		for source := range strings.SplitSeq(generateSources, "\n---\n") {
			check(c.t, c.install(source))
		}
		run(c)
	})
	for name := range c.made() {
		c.remove("configmaps gen-made/" + name)
	}
}

// A synchronized rule differs by the hourly recreation, which does not come into this test, so it is held to the same objects too.
func TestConvertedGenerateRulesMakeTheSameObjectsOnLiveKyverno(t *testing.T) {
	c, g := live(t), seeded()
	if !strings.HasSuffix(c.servedCEL(), "/v1") {
		t.Skip("this Kyverno's GeneratingPolicies update no object")
	}
	for _, name := range []string{"gen-triggers", "gen-sources", "gen-made"} {
		c.create("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", name)
	}
	c.grant("gen-triggers", "kyverno-background-controller", "",
		`{apiGroups: [""], resources: [serviceaccounts, configmaps], verbs: ["*"]}`)
	policies := map[string]string{}
	for name, what := range clonePolicies {
		policies[name] = fmt.Sprintf(`{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: %s}, spec: {rules: [{name: a,
  match: {any: [{resources: {kinds: [ServiceAccount], namespaces: [gen-triggers], names: [t-d]}}]}, generate: {synchronize: %s, %s}}]}}`,
			name, g.pick("true", "false"), what)
	}
	for i := range 12 {
		policies[fmt.Sprint("made", i)] = g.generatePolicy(fmt.Sprint("made", i))
	}

	var before, after []map[string]string
	successors := map[string]string{}
	c.withGenerateWorld("before", func(c *cluster) {
		for name, manifest := range policies {
			check(c.t, c.install(manifest))
			for _, item := range c.json("policy convert "+name).count(0, "status=manual").items {
				successor := asJSON(item["objects"].([]any)[0])
				successors[parsed(c.t, successor).GetName()] = successor
			}
		}
		before = c.lifeOfTriggers()
	})
	c.withGenerateWorld("after", func(c *cluster) {
		for _, manifest := range successors {
			check(c.t, c.install(manifest))
		}
		after = c.lifeOfTriggers()
	})
	for i, step := range generateSteps {
		for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(before[i])), maps.Keys(after[i]))))) {
			if policy, _, _ := strings.Cut(name, "-"); before[i][name] != after[i][name] {
				t.Errorf("once %s, %s was %q and is %q\n%s", step, name, before[i][name], after[i][name], policies[policy])
			}
		}
	}
	if t.Logf("%d policies made %d objects", len(policies), len(before[0])); len(before[0]) < len(policies) {
		t.Error("too few objects are generated for that to show anything")
	}
}
