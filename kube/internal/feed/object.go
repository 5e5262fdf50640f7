package feed

import (
	"bytes"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/plan"
)

// Reducer turns an object into a record, or into nil if it is of no interest. It must not keep raw.
type Reducer[T any] func(kind plan.Ref, raw []byte) (*T, error)

type identity struct {
	Namespace       string `json:"namespace"`
	Name            string `json:"name"`
	ResourceVersion string `json:"resourceVersion"`
}

var decoders = sync.Pool{New: func() any { return &jsontext.Decoder{} }}

// identify reads no further into an object than its metadata.
func identify(raw []byte) (id identity, ok bool) {
	decoder := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(decoder)
	// A decoder in the pool must not keep a page alive.
	defer decoder.Reset(&bytes.Buffer{})
	decoder.Reset(bytes.NewBuffer(raw), api.Lenient)
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() == '"' {
		var name jsontext.Token
		if name, err = decoder.ReadToken(); err == nil && name.String() == "metadata" {
			// Unmarshal pools its string cache, where this decoder would make one for each object.
			metadata, err := decoder.ReadValue()
			ok = err == nil && json.Unmarshal(metadata, &id, api.Lenient) == nil
			return id, ok
		}
		err = decoder.SkipValue()
	}
	return id, false
}

// object is a record dressed as the API object that a reflector expects.
type object[T any] struct {
	identity
	record    *T
	malformed bool
}

func (r Reducer[T]) object(kind plan.Ref, raw []byte) *object[T] {
	id, identified := identify(raw)
	record, err := r(kind, raw)
	if err != nil || !identified {
		return &object[T]{identity: id, malformed: true}
	}
	return &object[T]{identity: id, record: record}
}

func (o *object[T]) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (o *object[T]) DeepCopyObject() runtime.Object   { return new(*o) }

func (o *object[T]) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: o.Namespace, Name: o.Name, ResourceVersion: o.ResourceVersion}
}
