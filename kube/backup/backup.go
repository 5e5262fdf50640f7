// Package backup writes Kyverno's objects to one YAML file and reads them back.
package backup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kytop/kytop/kube/internal/manifest"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

// Authored strips an object to what its author wrote. A relative TTL becomes
// absolute, since it would otherwise start again from the restore.
func Authored(raw json.RawMessage) (json.RawMessage, error) {
	var object unstructured.Unstructured
	if err := object.UnmarshalJSON(raw); err != nil {
		return nil, err
	}
	if labels, created := object.GetLabels(), object.GetCreationTimestamp(); !created.IsZero() {
		reading := ttl.Read(labels[ttl.Label], created.Time)
		if reading.Valid && !reading.Deadline.Equal(ttl.Read(reading.Value, time.Time{}).Deadline) {
			labels[ttl.Label] = ttl.Format(reading.Deadline)
			object.SetLabels(labels)
		}
	}
	unstructured.RemoveNestedField(object.Object, "status")
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
	metadata, _ := object.Object["metadata"].(map[string]any)
	for field, value := range metadata {
		entries, _ := value.(map[string]any)
		if field != "name" && field != "namespace" && (field != "labels" && field != "annotations" || len(entries) == 0) {
			delete(metadata, field)
		}
	}
	return json.Marshal(object.Object)
}

// Generated reports whether Kyverno made an object from a generate rule, and so will make it again.
func Generated(labels map[string]string) bool {
	for key := range labels {
		if strings.HasPrefix(key, "generate.kyverno.io/") && key != "generate.kyverno.io/clone-source" {
			return true
		}
	}
	return false
}

// Encode makes a file that kubectl apply takes.
func Encode(objects []json.RawMessage, taken time.Time) ([]byte, error) {
	var file bytes.Buffer
	fmt.Fprintf(&file, manifest.BackupHeader+", taken %s\n", manifest.BackupFormat, taken.UTC().Format(time.RFC3339))
	for _, object := range objects {
		if !json.Valid(object) {
			return nil, errors.New("an object is not valid JSON")
		}
		fmt.Fprintf(&file, "---\n%s", plan.YAML(object))
	}
	return file.Bytes(), nil
}
