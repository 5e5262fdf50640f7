package cmd

import (
	"os"
	"runtime"
	"runtime/debug"
)

// Records live long and decoding is brief, so collecting sooner saves much memory. The dashboard allocates little once it has loaded.
const commandGCPercent, dashboardGCPercent = 70, 25

func tuneRuntime() {
	// With fewer threads a key can wait for one behind the indexer and the garbage collector.
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), 4))
	collectAt(commandGCPercent)
}

// collectAt leaves the garbage collector alone if the user has set GOGC.
func collectAt(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}
