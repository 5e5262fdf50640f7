//go:build linux

package main

import (
	"fmt"
	"slices"
	"time"
)

// reference prints a figure that has no target.
func reference(name, format string, args ...any) {
	fmt.Printf("| %s | %s | | |\n", name, fmt.Sprintf(format, args...))
}

// atMost prints a figure and its limit in one format, and any detail after the figure.
func atMost[N float64 | time.Duration](name, format string, figure, limit N, detail string) {
	met := "yes"
	if figure > limit {
		met = "**no**"
	}
	if detail != "" {
		detail = " (" + detail + ")"
	}
	fmt.Printf("| %s | %s%s | %s | %s |\n", name, fmt.Sprintf(format, figure), detail, fmt.Sprintf(format, limit), met)
}

func within(name string, took, limit time.Duration) { atMost(name, "%v", took, limit, "") }

// percentileWithin judges many times by one of their percentiles. There are none after a failure, which is reported elsewhere.
func percentileWithin(name string, times []time.Duration, percent int, limit time.Duration) {
	if len(times) == 0 {
		return
	}
	slices.Sort(times)
	at := func(percent int) time.Duration {
		return times[(len(times)-1)*percent/100].Round(100 * time.Microsecond)
	}
	atMost(name, "%v", at(percent), limit, fmt.Sprintf("median %v of %d", at(50), len(times)))
}
