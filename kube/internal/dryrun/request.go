package dryrun

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kytop/kytop/kube/plan"
)

// serverMetadata is what a manifest has only because it was saved from a cluster.
var serverMetadata = []string{"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "managedFields", "selfLink"}

// Sendable is a manifest as it is sent: in the object's namespace, and without what only the server sets.
func Sendable(object plan.Ref, manifest json.RawMessage) json.RawMessage {
	content := unstructured.Unstructured{Object: decode(manifest)}
	for _, field := range serverMetadata {
		unstructured.RemoveNestedField(content.Object, "metadata", field)
	}
	unstructured.RemoveNestedField(content.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	delete(content.Object, "status")
	content.SetNamespace(object.Namespace)
	return plan.Value(content.Object)
}

// Anew is the manifest that would create a live object again: what its writers set, without what the server allocated.
func Anew(object plan.Ref, live json.RawMessage) json.RawMessage {
	written := setBy(metadataOf(live).ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource != "status" })
	fields, _ := written.part(decode(live)).(map[string]any)
	content := unstructured.Unstructured{Object: fields}
	content.SetAPIVersion(object.APIVersion)
	content.SetKind(object.Kind)
	content.SetName(object.Name)
	return Sendable(object, plan.Value(content.Object))
}

// Patch is the update that kubectl apply or Helm would send. It removes what the last manifest had and this one lacks.
func Patch(object plan.Ref, manifest, live json.RawMessage) (types.PatchType, []byte, error) {
	last := lastManifest(live)
	typed, err := scheme.Scheme.New(schema.FromAPIVersionAndKind(object.APIVersion, object.Kind))
	if err != nil {
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(last, manifest, live)
		return types.MergePatchType, patch, err
	}
	strategies, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return "", nil, err
	}
	patch, err := strategicpatch.CreateThreeWayMergePatch(last, manifest, live, strategies, true)
	return types.StrategicMergePatchType, patch, err
}

// lastManifest is what kubectl noted or, where another tool applies the object, the fields of the manager that set the most.
func lastManifest(live json.RawMessage) json.RawMessage {
	metadata := metadataOf(live)
	if noted := []byte(metadata.Annotations[corev1.LastAppliedConfigAnnotation]); json.Valid(noted) {
		return Sendable(plan.Ref{Namespace: metadata.Namespace}, noted)
	}
	entries := slices.DeleteFunc(metadata.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource != "" || entry.FieldsV1 == nil
	})
	if len(entries) == 0 {
		return json.RawMessage("{}")
	}
	largest := slices.MaxFunc(entries, func(a, b metav1.ManagedFieldsEntry) int {
		return len(a.FieldsV1.GetRawBytes()) - len(b.FieldsV1.GetRawBytes())
	})
	written := setBy(entries, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == largest.Manager })
	return plan.Value(written.part(decode(live)))
}
