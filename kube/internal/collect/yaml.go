package collect

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
)

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// ReadYAML reads an object as it is now, with secret values masked.
func ReadYAML(ctx context.Context, client *api.Client, snapshot *state.Snapshot, object plan.Ref) (string, error) {
	object, err := state.Addressable(snapshot, object)
	if err != nil {
		return "", err
	}
	raw, err := client.Get(ctx, object, "")
	if err != nil {
		return "", err
	}
	var content map[string]any
	if json.Unmarshal(raw, &content) != nil {
		return "", fmt.Errorf("%s is not valid JSON", object)
	}
	unstructured.RemoveNestedField(content, "metadata", "managedFields")
	unstructured.RemoveNestedField(content, "metadata", "annotations", lastApplied)
	mask(content, object.GroupResource() == "secrets")
	return plan.YAML(plan.Value(content)), nil
}

var credentialName = regexp.MustCompile(`(?i)(password|passwd|secret|token|credentials?|(api|access|private)_?key)$`)

// mask hides a Secret's values, also where a policy generates one, and environment variables named like credentials.
// A Secret's annotations go too, since several tools keep a copy of its data there.
func mask(value any, secret bool) {
	const masked = "<masked>"
	switch node := value.(type) {
	case []any:
		for _, child := range node {
			mask(child, false)
		}
	case map[string]any:
		if secret || node["kind"] == "Secret" {
			for _, path := range [][]string{{"data"}, {"stringData"}, {"metadata", "annotations"}} {
				found, _, _ := unstructured.NestedFieldNoCopy(node, path...)
				values, _ := found.(map[string]any)
				for key := range values {
					values[key] = masked
				}
			}
		}
		if name, _ := node["name"].(string); node["value"] != nil && credentialName.MatchString(name) {
			node["value"] = masked
		}
		for _, child := range node {
			mask(child, false)
		}
	}
}
