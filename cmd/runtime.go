package cmd

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// tuneRuntime leaves the garbage collector alone if the user has set GOGC, and so does paceDashboard.
func tuneRuntime() {
	// With fewer threads a key can wait for one behind the indexer and the garbage collector.
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), 4))
	// Records live long and decoding is brief, so collecting a little sooner saves much memory.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(70)
	}
}

// The dashboard's heap may grow to heapAim between collections, within these percentages of what is live.
const (
	heapAim                   = 45 << 20
	leastPercent, mostPercent = 20, 150
)

func gcPercent(liveBytes int64) int {
	return int(min(max(100*(heapAim-liveBytes)/max(liveBytes, 1), leastPercent), mostPercent))
}

// paceDashboard collects a small heap seldom, which keeps keys quick, and a large one soon, which keeps it small.
// No one GOGC does both: at 25 the first panes fill later, and GOMEMLIMIT would thrash on a larger cluster.
var paceDashboard = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		paceCollector(struct{}{})
	}
})

// paceCollector runs again after each collection.
func paceCollector(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(int64(live[0].Value.Uint64())))
	runtime.AddCleanup(new(*byte), paceCollector, struct{}{})
}
