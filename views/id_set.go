package views

import (
	"slices"
	"sync"
)

// idSet holds hashes. For a hundred thousand of them it takes less than half the memory of a map.
type idSet struct{ slots []uint64 }

// spareSets saves making a large set several times a second, and keeps none for long.
var spareSets = sync.Pool{New: func() any { return &idSet{} }}

// newIDSet has room for some number of ids.
func newIDSet(room int) *idSet {
	s, size := spareSets.Get().(*idSet), room+room/4+1
	s.slots = slices.Grow(s.slots[:0], size)[:size]
	clear(s.slots)
	return s
}

func (s *idSet) release() { spareSets.Put(s) }

// add reports whether the id is new.
func (s *idSet) add(id uint64) bool {
	// Zero marks a free slot.
	id = max(id, 1)
	for i := id % uint64(len(s.slots)); s.slots[i] != id; i = (i + 1) % uint64(len(s.slots)) {
		if s.slots[i] == 0 {
			s.slots[i] = id
			return true
		}
	}
	return false
}
