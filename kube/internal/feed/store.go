package feed

import (
	"maps"
	"reflect"
	"sync"
	"time"
)

// store holds one source's records by namespace and name. It is a client-go reflector's store.
type store[T any] struct {
	changed   chan struct{}
	mutex     sync.Mutex
	records   map[string]map[string]*T
	malformed map[identity]bool
	dirty     map[string]bool
	status    Status
	// synced means that a whole list has been stored, and so pages of a later one are held back.
	synced bool
}

func (s *store[T]) edit(change func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	before := s.status
	change()
	s.status.Malformed = len(s.malformed)
	if len(s.dirty) > 0 || !s.status.readsLike(before) {
		Signal(s.changed)
	}
}

func (s *store[T]) put(item *object[T]) {
	key := identity{Namespace: item.Namespace, Name: item.Name}
	delete(s.malformed, key)
	if item.malformed {
		s.malformed[key] = true
	}
	// Most events change nothing that a record keeps.
	if reflect.DeepEqual(s.records[key.Namespace][key.Name], item.record) {
		return
	}
	s.dirty[key.Namespace] = true
	switch {
	case item.record == nil:
		delete(s.records[key.Namespace], key.Name)
		if len(s.records[key.Namespace]) == 0 {
			delete(s.records, key.Namespace)
		}
	case s.records[key.Namespace] == nil:
		s.records[key.Namespace] = map[string]*T{key.Name: item.record}
	default:
		s.records[key.Namespace][key.Name] = item.record
	}
}

func (s *store[T]) clear() {
	for namespace := range maps.Keys(s.records) {
		s.dirty[namespace] = true
	}
	s.records, s.malformed = map[string]map[string]*T{}, map[identity]bool{}
}

// showEarly publishes a page of the first list.
func (s *store[T]) showEarly(items []*object[T]) {
	s.edit(func() {
		if !s.synced {
			for _, item := range items {
				s.put(item)
			}
		}
	})
}

// current returns the record held for an object, so that a relist can share it if nothing changed.
func (s *store[T]) current(key identity) *T {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.records[key.Namespace][key.Name]
}

func (s *store[T]) Add(item any) error { return s.Update(item) }

func (s *store[T]) Update(item any) error {
	s.edit(func() { s.put(item.(*object[T])) })
	return nil
}

func (s *store[T]) Delete(item any) error {
	return s.Update(&object[T]{identity: item.(*object[T]).identity})
}

func (s *store[T]) Resync() error { return nil }

func (s *store[T]) Replace(items []any, _ string) error {
	s.edit(func() {
		listed := make(map[[2]string]bool, len(items))
		clear(s.malformed)
		for _, untyped := range items {
			item := untyped.(*object[T])
			listed[[2]string{item.Namespace, item.Name}] = true
			s.put(item)
		}
		for namespace, named := range s.records {
			for name := range named {
				if !listed[[2]string{namespace, name}] {
					s.put(&object[T]{identity: identity{Namespace: namespace, Name: name}})
				}
			}
		}
		s.synced = true
		s.status.State = Live
		s.status.Reason = ""
		s.status.Since = time.Time{}
	})
	return nil
}
