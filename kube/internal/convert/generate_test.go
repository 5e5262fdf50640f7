package convert

import (
	"strings"
	"testing"

	"github.com/kytop/kytop/kube/plan"
)

// What the new policies make is judged by live Kyverno, in cmd/internal/e2e. These are the choices that keep objects from being lost.
func TestGenerateRules(t *testing.T) {
	const (
		quota        = `apiVersion: v1, kind: ResourceQuota, name: q, namespace: "{{request.object.metadata.name}}", data: {spec: {hard: {pods: 5}}}`
		synchronized = `"synchronize":{"enabled":true}`
	)
	generate := func(fields string) string { return policyOf("Namespace", "generate: {"+fields+"}", "") }
	within := func(document, resources string) string {
		return strings.Replace(document, "kinds: [Namespace]", "kinds: [Namespace], "+resources, 1)
	}
	for name, each := range map[string]struct {
		document, release string
		says              []string
	}{
		"an edit is never undone without synchronize": {
			document: generate(quota), says: []string{"exact", "resource.Get('v1', 'resourcequotas', object.metadata.name, 'q')) != null", "!: dyn("},
		},
		"a CREATE alone needs no such test": {document: within(generate(quota), "operations: [CREATE]"), says: []string{"exact", "!resource.Get"}},
		"an older release overwrites nothing, and wants dyn": {
			document: generate(quota), release: "v1.16.4", says: []string{"exact", "!resource.Get", "dyn("},
		},
		"1.14 has no such kind": {document: generate(quota), release: "v1.14.5", says: []string{"manual", "has no GeneratingPolicy"}},
		"synchronize recreates": {
			document: generate("synchronize: true, " + quota), says: []string{"differs", "every hour", synchronized, "orphanDownstreamOnPolicyDelete"},
		},
		"a synchronized policy takes updates, or it would delete": {
			document: within(generate("synchronize: true, "+quota), "operations: [CREATE]"),
			says:     []string{`"operations":["CREATE","UPDATE"]`, "treats an update of a trigger like its creation"},
		},
		"what depends on the user would not come back": {
			document: generate(`synchronize: true, ` + strings.Replace(quota, "name: q", `name: "{{request.userInfo.username}}"`, 1)),
			says:     []string{"differs", "who has sent the request", "!" + synchronized},
		},
		"a claim would lose its data": {
			document: generate("synchronize: true, " + strings.Replace(quota, "ResourceQuota", "PersistentVolumeClaim", 1)),
			says:     []string{"differs", "would lose what it holds", "!" + synchronized},
		},
		"a request that Kyverno makes up has no namespace": {
			document: generate("synchronize: true, " + strings.Replace(quota, "request.object.metadata.name", "request.namespace", 1)),
			says:     []string{synchronized, "generator.Apply(object.metadata.name"},
		},
		"a DELETE generates only if it is named": {
			document: within(generate(quota), "operations: [DELETE]"), says: []string{"exact", `"operations":["DELETE"]`, "oldObject.metadata.name"},
		},
		"a clone under another name": {
			document: generate("apiVersion: v1, kind: Role, name: a, namespace: x, clone: {namespace: y2, name: b}"),
			says:     []string{"manual", "under another name"},
		},
	} {
		tag := each.release
		if tag == "" {
			tag = "v1.19.0"
		}
		item := convertedFor(t, tag, each.document)
		text := string(item.Status) + " " + item.Reason
		for _, object := range item.Objects {
			text += string(object.Manifest)
		}
		for _, part := range each.says {
			if wanted, absent := strings.CutPrefix(part, "!"); strings.Contains(text, wanted) == absent {
				t.Errorf("%s: want %q in %s", name, part, text)
			}
		}
	}
}

func TestSynchronizedRulesShareThePolicyThatAdoptsTheirObjects(t *testing.T) {
	rule := func(name, kind, synchronize string) string {
		return `{name: ` + name + `, match: {any: [{resources: {kinds: [` + kind + `]}}]},
  generate: {synchronize: ` + synchronize + `, apiVersion: v1, kind: ConfigMap, name: ` + name + `, namespace: x, data: {}}}`
	}
	rules := []string{rule("once", "Namespace", "false"), rule("a", "Namespace", "true"), rule("b", "Namespace", "true"), rule("c", "Secret", "true")}
	conversion := converted(t, "{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: p}, spec: {rules: ["+strings.Join(rules, ", ")+"]}}")
	var names []string
	for _, item := range conversion.Items {
		names = append(names, item.Objects[0].Name)
	}
	if strings.Join(names, " ") != "p-once p p p-c" || strings.Count(conversion.YAML(), "kind: GeneratingPolicy") != 3 {
		t.Errorf("%v\n%s", names, conversion.YAML())
	}
	for i, shares := range []bool{false, true, true, false} {
		if reason := conversion.Items[i].Reason; strings.Contains(reason, "If one ends in an error") != shares {
			t.Errorf("rule %s: %s", conversion.Items[i].Rule, reason)
		}
	}
	if last := conversion.Items[3].Reason; !strings.Contains(last, "only a GeneratingPolicy named p adopts them") {
		t.Error(last)
	}
	shared := conversion.Items[1].Objects[0]
	shadow := AsShadow(shared).Manifest
	if plan.Lookup(shadow, "/spec/evaluation/synchronize") != nil || SameChecks(shared, shadow) || !UpToDate(shared, shadow) {
		t.Errorf("its shadow is %s", shadow)
	}
}
