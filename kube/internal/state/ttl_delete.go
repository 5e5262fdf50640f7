package state

import (
	"cmp"
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/secret"
	"github.com/kytop/kytop/kube/ttl"
)

// Document is an object with a TTL, read whole because a guard looks into it.
type Document struct {
	metadata metav1.ObjectMeta
	raw      []byte
}

// DecodeDocument takes the server's answer to a get.
func DecodeDocument(raw []byte, err error) (*Document, error) {
	var wire metav1.PartialObjectMetadata
	if err = cmp.Or(err, json.Unmarshal(raw, &wire)); err != nil {
		return nil, err
	}
	return &Document{metadata: wire.ObjectMeta, raw: raw}, nil
}

// DeleteFate says whether admission lets the cleanup controller delete an object. Its document may be nil.
func DeleteFate(s *Snapshot, object *ttl.Object, document *Document, now time.Time) Fate {
	return s.guarding().fateOf(object, document, now)
}

func (g guarding) fateOf(object *ttl.Object, document *Document, now time.Time) Fate {
	if len(g.guards) == 0 && g.seesAll {
		return Fate{WillDelete: Yes}
	}
	request := RequestAbout(g.snapshot, object.Ref, now)
	request.Labels, request.LabelsKnown = object.Labels, true
	if document != nil {
		request = request.WithObject(&document.metadata, document.raw)
	}
	return g.fate(request)
}

// GuardsDeletes reports whether any rule may refuse a DELETE.
func GuardsDeletes(s *Snapshot) bool { return len(s.guarding().guards) > 0 }

// WantsDocument reports whether an object's content might settle its fate. kytop keeps no Secret's.
func WantsDocument(object *ttl.Object, fate Fate) bool {
	return fate.WillDelete == Unknown && fate.Cause == ByPolicy && !secret.Is(object.Ref)
}

// WantDocuments lists the first objects with a TTL for which that is so.
func WantDocuments(s *Snapshot, most int, now time.Time) (objects []*ttl.Object) {
	if len(s.TTLs) == 0 {
		return nil
	}
	g := s.guarding()
	for _, object := range s.TTLs {
		if len(g.guards) == 0 || len(objects) == most {
			break
		}
		if object.Valid && !object.Deleting && WantsDocument(object, g.fateOf(object, nil, now)) {
			objects = append(objects, object)
		}
	}
	return objects
}
