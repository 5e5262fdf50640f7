package cmd

import "testing"

func TestALargerHeapGetsLessRoomToGrow(t *testing.T) {
	for live, want := range map[uint64]int{0: mostPercent, garbageRoom: 100, 2 * garbageRoom: 50, 1 << 40: leastPercent} {
		if got := gcPercent(live); got != want {
			t.Errorf("%d live bytes get %d%%, want %d%%", live, got, want)
		}
	}
}
