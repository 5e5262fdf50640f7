package dryrun

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube/plan"
)

func fromYAML(t *testing.T, text string) []byte {
	t.Helper()
	raw, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

func TestDifferences(t *testing.T) {
	for name, each := range map[string]struct{ kind, first, second, want string }{
		"what the server sets anew": {
			kind:   "Pod",
			first:  "{metadata: {uid: a}, spec: {volumes: [{name: kube-api-access-aaaaa}, {name: own}]}}",
			second: "{metadata: {uid: b}, spec: {volumes: [{name: own}, {name: kube-api-access-bbbbb}]}}",
		},
		"the order of a list": {
			kind: "Pod", first: "{spec: {containers: [{name: a}, {name: b}]}}", second: "{spec: {containers: [{name: b}, {name: a}]}}",
			want: `spec.containers[0].name "a" "b"; spec.containers[1].name "b" "a"`,
		},
		"a respelled quantity, but not a label": {
			kind:   "Pod",
			first:  "{metadata: {labels: {v: '1'}}, spec: {resources: {limits: {cpu: '0.5'}}}}",
			second: "{metadata: {labels: {v: '1.0'}}, spec: {resources: {limits: {cpu: 500m}}}}",
			want:   `metadata.labels.v "1" "1.0"`,
		},
		"a missing map": {kind: "Pod", first: "{}", second: "{metadata: {labels: {a: b}}}", want: `metadata.labels.a missing "b"`},
	} {
		var got []string
		for _, d := range Differences(plan.Ref{APIVersion: "v1", Kind: each.kind}, fromYAML(t, each.first), fromYAML(t, each.second)) {
			got = append(got, fmt.Sprint(d.Path, " ", Side(d.Before), " ", Side(d.After)))
		}
		if strings.Join(got, "; ") != each.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestASecretsValuesAreComparedAndNotShown(t *testing.T) {
	secret := plan.Ref{APIVersion: "v1", Kind: "Secret", Resource: "secrets"}
	found := Differences(secret, fromYAML(t, "{data: {key: aHVudGVyMg==}}"), fromYAML(t, "{data: {key: c3dvcmRmaXNo}}"))
	if len(found) != 1 || strings.Contains(Side(found[0].Before)+Side(found[0].After), "aHVu") || strings.Contains(Side(found[0].After), "c3dv") {
		t.Errorf("%+v", found)
	}
}

func TestOnlyFieldsWithoutADefaultAreStripped(t *testing.T) {
	written := Fields{{"metadata", "labels", "tier"}, {"spec", "containers", AnyItem, "imagePullPolicy"}, {"metadata", "annotations", AnyItem}}
	const before = "{spec: {template: {metadata: {labels: {app: a, tier: b}, annotations: {c: d}}, spec: {containers: [{imagePullPolicy: Always}]}}}}"
	if got := written.Stripped(fromYAML(t, before)); !plan.Same(got, fromYAML(t, strings.Replace(before, ", tier: b", "", 1))) {
		t.Error(string(got))
	}
	if !written.Cover(strings.Fields("spec template metadata annotations c")) || written.Cover(strings.Fields("metadata labels app")) {
		t.Error("a field covers what lies in it, in a Pod template too, and nothing else")
	}
}
