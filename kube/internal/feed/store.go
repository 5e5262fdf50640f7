package feed

import (
	"context"
	"maps"
	"reflect"
	"sync"
	"time"
)

// store holds one source's records by namespace and name. It is a client-go reflector's store.
type store[T any] struct {
	changed chan struct{}
	lag     time.Duration
	mutex   sync.Mutex
	listing[T]
	dirty  map[string]bool
	status Status
	// synced means that a whole list has been stored, and so pages of a later one are held back.
	synced bool
}

func (s *store[T]) edit(change func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	before, wasDirty := s.status, len(s.dirty) > 0
	change()
	s.status.Malformed = len(s.malformed)
	switch {
	case !s.status.readsLike(before), len(s.dirty) > 0 && s.lag == 0:
		Signal(s.changed)
	case len(s.dirty) > 0 && !wasDirty:
		time.AfterFunc(s.lag, s.signalIfDirty)
	}
}

func (s *store[T]) signalIfDirty() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.dirty) > 0 {
		Signal(s.changed)
	}
}

func (s *store[T]) put(item *object[T]) {
	// Most events change nothing that a record keeps.
	if held := s.records[item.Namespace][item.Name]; reflect.DeepEqual(held, item.record) {
		s.set(&object[T]{identity: item.identity, record: held, malformed: item.malformed})
		return
	}
	s.dirty[item.Namespace] = true
	s.set(item)
}

func (s *store[T]) clear() {
	for namespace := range maps.Keys(s.records) {
		s.dirty[namespace] = true
	}
	s.listing = *newListing[T]()
}

func (s *store[T]) untouched() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return !s.synced && len(s.records)+len(s.malformed) == 0
}

// showEarly publishes a page of the first list, unless that attempt has been given up.
func (s *store[T]) showEarly(ctx context.Context, items []*object[T]) {
	s.edit(func() {
		if !s.synced && ctx.Err() == nil {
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

// Replace is handed one item, which is the whole listing.
func (s *store[T]) Replace(items []any, _ string) error {
	s.edit(func() {
		if listed := items[0].(*listing[T]); !listed.stored {
			s.adopt(listed)
		}
		s.synced = true
		s.status.State = Live
		s.status.Reason = ""
		s.status.Since = time.Time{}
	})
	return nil
}

func (s *store[T]) adopt(listed *listing[T]) {
	same := func(a, b *T) bool { return reflect.DeepEqual(a, b) }
	for _, records := range []map[string]map[string]*T{s.records, listed.records} {
		for namespace := range records {
			if !maps.EqualFunc(s.records[namespace], listed.records[namespace], same) {
				s.dirty[namespace] = true
			}
		}
	}
	s.listing = *listed
}
