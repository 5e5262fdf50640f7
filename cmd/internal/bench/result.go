//go:build linux

package main

import (
	"fmt"
	"slices"
	"time"
)

const tableHead = "| Measure | Result | Last release | Target | Met |\n| --- | --- | --- | --- | --- |\n"

// reference prints a figure that has no target.
func reference(name, format string, args ...any) {
	fmt.Printf("| %s | %s | | | |\n", name, fmt.Sprintf(format, args...))
}

func printRow(name, own, last, target string, isMet bool) {
	met := "**no**"
	if isMet {
		met = "yes"
	}
	fmt.Printf("| %s | %s | %s | %s | %s |\n", name, own, last, target, met)
}

// atMost prints a figure and its limit in one format, and any detail after the figure.
func atMost[N float64 | time.Duration](name, format string, figure, limit N, detail string) {
	if detail != "" {
		detail = " (" + detail + ")"
	}
	printRow(name, fmt.Sprintf(format, figure)+detail, "", fmt.Sprintf(format, limit), figure <= limit)
}

func within(name string, took, limit time.Duration) { atMost(name, "%v", took, limit, "") }

func median(figures []float64) float64 {
	sorted := slices.Sorted(slices.Values(figures))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// compare judges by the median, and gives the range so that a reader can tell a difference from noise.
func compare(name, format string, own, last []float64, limit float64) {
	describe := func(figures []float64) string {
		return fmt.Sprintf(format+" ("+format+" to "+format+")", median(figures), slices.Min(figures), slices.Max(figures))
	}
	printRow(name, describe(own), describe(last), fmt.Sprintf(format, limit), median(own) <= limit)
}

func percentile(times []time.Duration, percent int) time.Duration {
	return slices.Sorted(slices.Values(times))[(len(times)-1)*percent/100].Round(100 * time.Microsecond)
}

// compareTimes judges many times by one of their percentiles. The last release may have none, and after a failure neither has.
func compareTimes(name string, own, last []time.Duration, percent int, limit time.Duration) {
	describe := func(times []time.Duration) string {
		if len(times) == 0 {
			return ""
		}
		return fmt.Sprintf("%v (median %v of %d)", percentile(times, percent), percentile(times, 50), len(times))
	}
	if len(own) > 0 {
		printRow(name, describe(own), describe(last), limit.String(), percentile(own, percent) <= limit)
	}
}

// rotated starts with another of the steps in each round.
func rotated(steps []func() error, round int) []func() error {
	first := round % len(steps)
	return slices.Concat(steps[first:], steps[:first])
}
