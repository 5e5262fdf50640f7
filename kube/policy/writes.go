package policy

import (
	"encoding/json"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ReloadAnnotation is what kytop writes to make Kyverno load a policy again.
// It holds the time, and then the exceptions that the policy had at that time.
const ReloadAnnotation = "kytop/reloaded"

// Writes is when a policy was written after its creation, as far as its managed fields tell.
// A write that only removes something leaves no trace there.
type Writes struct {
	// Any counts every write, Spec those to the spec, and Checks those that may have changed which objects fail.
	Any, Spec, Checks time.Time
	// Exceptions are those that the ReloadAnnotation names.
	Exceptions []string
}

func writesOf(meta *metav1.ObjectMeta) Writes {
	var writes Writes
	if noted := strings.Fields(meta.Annotations[ReloadAnnotation]); len(noted) > 1 {
		writes.Exceptions = noted[1:]
	}
	for _, entry := range meta.ManagedFields {
		if entry.Time == nil || entry.FieldsV1 == nil {
			continue
		}
		at := entry.Time.UTC()
		writes.Any = later(writes.Any, at)
		var owned struct {
			Spec map[string]json.RawMessage `json:"f:spec"`
		}
		if meta.Generation < 2 || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) != nil || len(owned.Spec) == 0 {
			continue
		}
		writes.Spec = later(writes.Spec, at)
		// kytop's own patches own the whole list of rules, though they change only a mode in it.
		if at.After(meta.CreationTimestamp.Time) && entry.Manager != "kytop" && ownsChecks(owned.Spec) {
			writes.Checks = later(writes.Checks, at)
		}
	}
	return writes
}

func ownsChecks(fields map[string]json.RawMessage) bool {
	for _, field := range []string{"f:rules", "f:validations", "f:variables", "f:matchConstraints", "f:matchConditions"} {
		if fields[field] != nil {
			return true
		}
	}
	return false
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
