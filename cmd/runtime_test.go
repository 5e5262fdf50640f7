package cmd

import "testing"

func TestALargerHeapGetsLessRoomToGrow(t *testing.T) {
	for live, want := range map[int64]int{0: mostPercent, heapAim / 2: 100, heapAim * 2 / 3: 50, 1 << 40: leastPercent} {
		if got := gcPercent(live); got != want {
			t.Errorf("%d live bytes get %d%%, want %d%%", live, got, want)
		}
	}
}
