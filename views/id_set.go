package views

import (
	"cmp"
	"slices"
	"sync/atomic"
)

// idSet holds hashes. For a hundred thousand of them it takes less than half the memory of a map.
type idSet struct{ slots []uint64 }

// spareSet saves making a large set several times a second. A sync.Pool would lose it at each collection, and so bring on the next.
var spareSet atomic.Pointer[idSet]

// newIDSet has room for some number of ids.
func newIDSet(room int) *idSet {
	s, size := cmp.Or(spareSet.Swap(nil), &idSet{}), room+room/4+1
	s.slots = slices.Grow(s.slots[:0], size)[:size]
	clear(s.slots)
	return s
}

func (s *idSet) release() { spareSet.Store(s) }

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
