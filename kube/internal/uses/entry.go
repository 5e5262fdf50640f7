package uses

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
)

// Entry is a GlobalContextEntry. Each controller fills a cache of its own from it, with its own rights.
type Entry struct {
	Name string
	// Reads has no verbs if the entry calls something other than the API server.
	Reads Lookup
}

// DecodeEntry reduces a GlobalContextEntry.
func DecodeEntry(_ plan.Ref, raw []byte) (*Entry, error) {
	var wire struct {
		Metadata metav1.ObjectMeta
		Spec     struct {
			KubernetesResource *struct{ Group, Resource, Namespace string }
			APICall            apiCall
		}
	}
	if err := json.Unmarshal(raw, &wire); err != nil {
		return nil, err
	}
	entry := &Entry{Name: wire.Metadata.Name}
	if watched := wire.Spec.KubernetesResource; watched != nil {
		entry.Reads.Objects = Objects{Type: match.Target{Group: watched.Group, Resource: watched.Resource}, Namespace: watched.Namespace}
		entry.Reads.Verbs = []string{"list", "watch"}
	} else if lookup, known := wire.Spec.APICall.lookup(); known {
		entry.Reads = lookup
	}
	return entry, nil
}
