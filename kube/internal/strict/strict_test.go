package strict

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube/plan"
)

func TestUnknownFieldsAreNamedByTheirPath(t *testing.T) {
	policy := plan.Ref{APIVersion: "kyverno.io/v1", Kind: "ClusterPolicy"}
	cleanup := plan.Ref{APIVersion: "kyverno.io/v2", Kind: "CleanupPolicy"}
	for _, each := range []struct {
		object     plan.Ref
		text, want string
	}{
		{object: policy, text: "spec: {rules: [{}, {excludes: {}}]}", want: `unknown field "spec.rules[1].excludes"`},
		{object: policy, text: "spec: {rules: [{preconditons: {}}]}", want: `unknown field "spec.rules[0].preconditons"`},
		{object: policy, text: "spec: {rules: [{Exclude: {}}]}", want: `unknown field "spec.rules[0].Exclude" (write exclude)`},
		{object: policy, text: "{Spec: {}}", want: `unknown field "Spec" (write spec)`},
		{object: policy, text: "metadata: {lables: {}}", want: `unknown field "metadata.lables"`},
		{object: policy, text: "spec: {rules: [{imageExtractors: {Task: [{pth: a}]}}]}", want: `unknown field "spec.rules[0].imageExtractors.Task[0].pth"`},
		{object: policy, text: "{spec: {rules: [{validate: {pattern: {Anything: 1}}}]}, status: {ready: true}}", want: "<nil>"},
		{object: cleanup, text: "spec: {match: {any: [{resources: {namespace: a}}]}}", want: `unknown field "spec.match.any[0].resources.namespace"`},
		{object: cleanup, text: "spec: {exclude: {resources: {}}}", want: `unknown field "spec.exclude.resources"`},
		{object: plan.Ref{APIVersion: "kyverno.io/v1", Kind: "CleanupPolicy"}, text: "{}", want: "its kind is not served in kyverno.io/v1: write kyverno.io/v2"},
		{object: plan.Ref{APIVersion: "nvidia.com/v1", Kind: "ClusterPolicy"}, text: "spec: {driver: {}}", want: "<nil>"},
	} {
		raw, err := yaml.YAMLToJSON([]byte(each.text))
		if got := fmt.Sprint(Check(each.object, raw)); err != nil || got != each.want {
			t.Errorf("%s gives %s, want %s (%v)", each.text, got, each.want, err)
		}
	}
}

func TestWhatIsMeantForKyvernoMustBeOneOfItsKinds(t *testing.T) {
	for object, want := range map[string]string{
		"kyverno.io/v2 ClusterCleanUpPolicy":        "its kind must be written ClusterCleanupPolicy",
		"kyverno.io/v1 ClusterPolicies":             "kyverno.io has no kind ClusterPolicies",
		"kyverno.io/v1 DeletingPolicy":              "a DeletingPolicy belongs to policies.kyverno.io, not to kyverno.io/v1",
		"Kyverno.io/v1 ClusterPolicy":               "a ClusterPolicy belongs to kyverno.io, not to Kyverno.io/v1",
		"kyverno.io ClusterPolicy":                  "a ClusterPolicy belongs to kyverno.io, not to kyverno.io",
		"policies.kyverno.io/v1 PolicyException":    "<nil>",
		"json.kyverno.io/v1alpha1 ValidatingPolicy": "<nil>",
		"nvidia.com/v1 ClusterPolicy":               "<nil>",
	} {
		apiVersion, kind, _ := strings.Cut(object, " ")
		if got := fmt.Sprint(CheckKind(plan.Ref{APIVersion: apiVersion, Kind: kind})); got != want {
			t.Errorf("%s gives %s, want %s", object, got, want)
		}
	}
}

func TestEachLayoutThatIsNamedExists(t *testing.T) {
	for layout := range layouts {
		for field, holds := range fieldsOf(layout) {
			if holds != "" && layouts[holds] == "" {
				t.Errorf("%s.%s names the layout %s", layout, field, holds)
			}
		}
	}
}

type schema struct {
	Properties map[string]schema
	Items      *schema
}

// filled is a value that has every field of the schema.
func (s schema) filled() any {
	if s.Items != nil {
		return []any{s.Items.filled()}
	}
	fields := map[string]any{}
	for name, property := range s.Properties {
		fields[name] = property.filled()
	}
	return fields
}

func TestEveryFieldOfTheRealCRDsIsKnown(t *testing.T) {
	lab := os.Getenv("KYTOP_LAB")
	if lab == "" {
		t.Skip("KYTOP_LAB is not set")
	}
	files, _ := filepath.Glob(filepath.Join(lab, "crds", "kyverno-1.1?", "*kyverno.io_*polic*.yaml"))
	if len(files) == 0 {
		t.Fatal("the lab has no CRDs")
	}
	for _, file := range files {
		var crd struct {
			Spec struct {
				Group    string
				Names    struct{ Kind string }
				Versions []struct {
					Name   string
					Schema struct{ OpenAPIV3Schema schema }
				}
			}
		}
		text, err := os.ReadFile(file)
		if err != nil || yaml.Unmarshal(text, &crd) != nil {
			t.Fatalf("cannot read %s", file)
		}
		for _, version := range crd.Spec.Versions {
			object := plan.Ref{APIVersion: crd.Spec.Group + "/" + version.Name, Kind: crd.Spec.Names.Kind}
			raw := plan.Value(version.Schema.OpenAPIV3Schema.filled())
			for _, err := range []error{CheckKind(object), CheckEnvelope(object, raw), Check(object, raw)} {
				if err != nil {
					t.Errorf("%s, %s: %v", file, version.Name, err)
				}
			}
		}
	}
}
