package views

import (
	"math/rand/v2"
	"testing"
)

func TestAnIDSetAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, room := range []int{1, 2, 500, 3} {
		set := newIDSet(room)
		seen := map[uint64]bool{}
		for range room {
			id := random.Uint64N(uint64(2*room)) << 60 >> random.UintN(50)
			if set.add(id) == seen[id] {
				t.Fatalf("with room for %d, %d is misjudged", room, id)
			}
			seen[id] = true
		}
		set.release()
	}
}
