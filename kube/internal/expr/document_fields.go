package expr

import (
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kytop/kytop/kube/internal/field"
	"github.com/kytop/kytop/kube/internal/secret"
)

// longestValue is the length of JSON beyond which a value is not kept.
const longestValue = 2048

// Field reads what the object holds at a path, with secrets masked, and names the items that the path leads through.
func (d *Document) Field(path field.Path) field.Field {
	found := field.Field{Path: make(field.Path, len(path))}
	var value any = d.masked()
	for i, step := range path {
		if items, _ := value.([]any); !step.InList {
			value = at(value, step.Key)
		} else if value = nil; step.Index >= 0 && step.Index < len(items) {
			value, step.Name = items[step.Index], ownName(items, step.Index)
		}
		found.Path[i] = step
	}
	if value != nil {
		found.Value = secret.Compact(value)
	}
	if len(found.Value) > longestValue {
		found.Value = secret.Compact("<too long to show>")
	}
	return found
}

// plainName cannot be taken for an index, or for more of the path.
var plainName = regexp.MustCompile(`^[\w.-]*[A-Za-z][\w.-]*$`)

func ownName(items []any, index int) string {
	name, _ := at(items[index], "name").(string)
	for i, other := range items {
		if theirs, _ := at(other, "name").(string); i != index && theirs == name {
			return ""
		}
	}
	if !plainName.MatchString(name) {
		return ""
	}
	return name
}

// maskedCopy leaves out the copy of itself that kubectl keeps in an object.
func maskedCopy(object map[string]any) map[string]any {
	copied := runtime.DeepCopyJSON(object)
	secret.Mask(copied, false)
	if annotations, _ := at(copied, "metadata", "annotations").(map[string]any); annotations[corev1.LastAppliedConfigAnnotation] != nil {
		annotations[corev1.LastAppliedConfigAnnotation] = "…"
	}
	return copied
}
