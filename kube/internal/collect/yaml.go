package collect

import (
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/secret"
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
	secret.Mask(content, object.GroupResource() == "secrets")
	return plan.YAML(plan.Value(content)), nil
}
