package convert

import (
	"strings"
	"testing"

	"github.com/kytop/kytop/kube/backup"
	"github.com/kytop/kytop/kube/internal/release"
)

func convertedFor(t *testing.T, tag, document string) Item {
	t.Helper()
	entries, err := backup.Parse(strings.NewReader(document))
	if err != nil {
		t.Fatal(err)
	}
	conversion, err := All([]Object{{Ref: entries[0].Ref, Manifest: entries[0].Manifest}}, Cluster{Release: new(release.Parse(tag))})
	if err != nil {
		t.Fatal(err)
	}
	return conversion.Items[0]
}

func TestAConversionIsForItsRelease(t *testing.T) {
	const labelled = `validate: {pattern: {metadata: {labels: {team: "?*"}}}}`
	plain := policyOf("ConfigMap", labelled, "")
	within := func(resources string) string {
		return strings.Replace(plain, "kinds: [ConfigMap]", "kinds: [ConfigMap], "+resources, 1)
	}
	cleaner := func(rest string) string {
		return `{apiVersion: kyverno.io/v2, kind: ClusterCleanupPolicy, metadata: {name: p}, spec: {schedule: "0 0 * * *", ` + rest + `}}`
	}
	for name, each := range map[string]struct {
		document string
		says     map[string]string
	}{
		"the kind": {document: plain, says: map[string]string{
			"v1.13.6": "manual Kyverno v1.13.6 has no ValidatingPolicy", "v1.15.3": "!timeoutSeconds", "v1.16.0": "timeoutSeconds", "v1.19.0": "!timeoutSeconds",
		}},
		"a selector": {document: within("namespaceSelector: {matchLabels: {tier: prod}}"), says: map[string]string{
			"v1.15.3": "!timeoutSeconds", "v1.18.2": "timeoutSeconds", "v1.19.0": "timeoutSeconds",
		}},
		"a match condition": {document: within("names: [a]"), says: map[string]string{"v1.15.3": "!matchConditions", "v1.16.0": "matchConditions"}},
		"a timeout of its own": {
			document: policyOf("ConfigMap", labelled, "webhookTimeoutSeconds: 5"), says: map[string]string{"v1.14.0": "manual", "v1.16.0": "exact"},
		},
		"a namespaced policy": {
			document: strings.NewReplacer("ClusterPolicy", "Policy", "name: p}", "name: p, namespace: shop}").Replace(plain),
			says:     map[string]string{"v1.15.3": "no namespaced CEL kinds", "v1.17.1": `"name":"p-shop"`, "v1.17.2": `"name":"p"`},
		},
		"a quantity": {
			document: policyOf("Pod", `validate: {pattern: {spec: {containers: [{resources: {limits: {memory: "<=1Gi"}}}]}}}`, ""),
			says:     map[string]string{"v1.15.3": "manual Kyverno v1.15.3 has no quantity()", "v1.16.0": "exact"},
		},
		"the time": {
			document: cleaner(`match: {any: [{resources: {kinds: [Pod]}}]},
  conditions: {all: [{key: "{{ time_since('', target.metadata.creationTimestamp, '') }}", operator: GreaterThan, value: 1h}]}`),
			says: map[string]string{"v1.14.5": "has no DeletingPolicy", "v1.16.4": "has no time.now()", "v1.17.0": "exact", "latest": "differs"},
		},
		"a cleanup by namespace labels": {
			document: cleaner("match: {any: [{resources: {kinds: [Pod], namespaceSelector: {matchLabels: {a: b}}}}]}"),
			says:     map[string]string{"v1.16.0": "manual", "v1.16.1": "exact"},
		},
		"an empty list in exclude": {
			document: policyOf("ConfigMap", "exclude: {any: [{resources: {namespaces: []}}]}, "+labelled, ""),
			says:     map[string]string{"v1.17.0": "differs", "v1.17.1": "exact"},
		},
	} {
		for tag, says := range each.says {
			item := convertedFor(t, tag, each.document)
			said := string(item.Status) + " " + item.Reason
			for _, object := range item.Objects {
				said += string(object.Manifest)
			}
			if rest, absent := strings.CutPrefix(says, "!"); strings.Contains(said, rest) == absent || absent && item.Status != Exact {
				t.Errorf("%s on %s: want %q in %s", name, tag, says, said)
			}
		}
	}
}

func TestNotEqualsKeepsItsMeaningOnTheRelease(t *testing.T) {
	document := policyOf("ConfigMap", `validate: {failureAction: Enforce,
  deny: {conditions: {all: [{key: "{{ request.object.data.keep || '' }}", operator: NotEquals, value: always}]}}}`, "")
	for tag, differs := range map[string]bool{"v1.18.2": true, "v1.19.0": false} {
		objects := convertedFor(t, tag, document).Objects
		ofWord, ofNumber := outcomeOf(t, objects, "CREATE ConfigMap prod {data: {keep: never}}"), outcomeOf(t, objects, `CREATE ConfigMap prod {data: {keep: "1"}}`)
		if ofWord == "pass" || (ofNumber == "pass") != differs {
			t.Errorf("on %s a word gives %s, and a number %s", tag, ofWord, ofNumber)
		}
	}
}

func TestAnExceptionByOperationsAloneKeepsItsMeaningOnTheRelease(t *testing.T) {
	given := []string{enforcing("Secret", needsTeam), exceptionTo("match: {any: [{resources: {operations: [DELETE]}}]}")}
	for tag, want := range map[string]string{"v1.16.4": "Deny", "v1.19.0": "excepted"} {
		each := answering{given: given, on: Cluster{Release: new(release.Parse(tag))}, outcomes: map[string]string{"CREATE Secret prod {}": want}}
		t.Run(tag, each.test)
	}
}

func TestAMutatingPolicyIsWrittenInAFormThatItsReleaseServes(t *testing.T) {
	labels := policyOf("ConfigMap", "mutate: {patchStrategicMerge: {metadata: {labels: {a: b}}}}", "")
	for tag, want := range map[string]string{"v1.15.3": "v1alpha1", "v1.16.4": "v1alpha1", "v1.17.0": "v1"} {
		running := release.Parse(tag)
		all := conversion{Cluster: Cluster{Release: &running, Version: running.CELVersion()}}
		if got := all.versionOf("MutatingPolicy"); got != want || all.versionOf("GeneratingPolicy") != running.CELVersion() {
			t.Errorf("%s gets %s", tag, got)
		}
		// The CRD of v1alpha1 refuses the field.
		if manifest := string(convertedFor(t, tag, labels).Objects[0].Manifest); strings.Contains(manifest, `"background"`) != (want == "v1") {
			t.Errorf("%s gets %s", tag, manifest)
		}
	}
	namespaced := strings.NewReplacer("ClusterPolicy", "Policy", "name: p}", "name: p, namespace: shop}").Replace(labels)
	if item := convertedFor(t, "v1.16.4", namespaced); item.Status != Manual || !strings.Contains(item.Reason, "no NamespacedMutatingPolicy") {
		t.Error(item.Status, item.Reason)
	}
}
