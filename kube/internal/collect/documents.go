package collect

import (
	"context"
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
)

const (
	// mostDocuments bounds the objects with a TTL that are read whole. It stays unknown for the others whether a rule refuses their DELETE.
	mostDocuments = 200
	documentLasts = 5 * time.Minute
)

type revision struct {
	object          plan.Ref
	resourceVersion string
}

// collectDocuments comes after the TTLs, the policies and the exceptions.
func collectDocuments(env *feed.Env) part {
	documents := feed.NewQuestions(env, documentLasts, func(ctx context.Context, of revision, _ *state.Document) (*state.Document, error) {
		raw, err := env.Client.Get(ctx, of.object, "")
		if err != nil {
			return nil, err
		}
		var wire metav1.PartialObjectMetadata
		if err := json.Unmarshal(raw, &wire); err != nil {
			return nil, err
		}
		return &state.Document{Metadata: wire.ObjectMeta, Raw: raw}, nil
	})
	var last map[string]*state.Document
	return func(r *round) {
		current := map[string]*state.Document{}
		for _, object := range state.WantDocuments(r.Snapshot, mostDocuments, r.now) {
			answer := documents.Get(revision{object: object.Ref, resourceVersion: object.ResourceVersion})
			// The last revision stands in while the next is read, or a busy object would flicker.
			if current[object.UID] = answer.Value; !answer.Known {
				current[object.UID] = last[object.UID]
			}
		}
		r.Documents, last = current, current
	}
}
