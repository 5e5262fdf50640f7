package feed

import (
	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// listing is a collection's records by namespace and name.
type listing[T any] struct {
	records   map[string]map[string]*T
	malformed map[identity]bool
	// stored means that the store has the records already, and so they are not here.
	stored bool
}

func newListing[T any]() *listing[T] {
	return &listing[T]{records: map[string]map[string]*T{}, malformed: map[identity]bool{}}
}

// set removes an object that has no record.
func (l *listing[T]) set(item *object[T]) {
	key := identity{Namespace: item.Namespace, Name: item.Name}
	delete(l.malformed, key)
	if item.malformed {
		l.malformed[key] = true
	}
	switch {
	case item.record == nil:
		delete(l.records[key.Namespace], key.Name)
		if len(l.records[key.Namespace]) == 0 {
			delete(l.records, key.Namespace)
		}
	case l.records[key.Namespace] == nil:
		l.records[key.Namespace] = map[string]*T{key.Name: item.record}
	default:
		l.records[key.Namespace][key.Name] = item.record
	}
}

// asList takes the listing through a reflector as a single item, which spares a wrapper and several copies for each record.
func (l *listing[T]) asList() *metainternal.List {
	return &metainternal.List{Items: []runtime.Object{l}}
}

func (l *listing[T]) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (l *listing[T]) DeepCopyObject() runtime.Object   { return new(*l) }
