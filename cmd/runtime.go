package cmd

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// garbageRoom is how much garbage may lie beside the live heap, within the percentages below.
const (
	garbageRoom               = 8 << 20
	leastPercent, mostPercent = 20, 200
)

func gcPercent(liveBytes uint64) int {
	return int(min(max(100*garbageRoom/max(liveBytes, 1), leastPercent), mostPercent))
}

// tuneRuntime leaves the garbage collector alone if the user has set GOGC.
var tuneRuntime = sync.OnceFunc(func() {
	// With fewer threads a key can wait for one behind the indexer and the garbage collector.
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), 4))
	if os.Getenv("GOGC") == "" {
		paceCollector(struct{}{})
	}
})

// paceCollector runs again after each collection. Records live long and decoding is brief,
// so a large heap needs little room to grow, while a small one is collected seldom.
func paceCollector(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
	runtime.AddCleanup(new(*byte), paceCollector, struct{}{})
}
