//go:build linux

package main

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// sitting is what some runs of one build's dashboard have measured. Each run adds to every list.
type sitting struct {
	health, firstViolations, filters, changes []time.Duration
	idleKeys, churnKeys, loadingKeys          []time.Duration
	loadedPeaks, peaks                        []float64
	// ticking is the idle CPU on the overview, and still that on a pane without countdowns.
	ticking, still, churnRates []float64
}

// measureDashboard takes the two builds in turn, and lets each go first as often.
func (b *bench) measureDashboard() (peak float64, err error) {
	var own, last sitting
	for round := range b.rounds {
		turns := []func() error{func() error { return b.sit(b.kytop, &own) }, func() error { return b.sit(b.lastRelease, &last) }}
		if err := inTurn(rotated(turns, round)...); err != nil {
			return 0, err
		}
	}
	compareTimes("Health and webhooks filled in, worst", own.health, last.health, 100, time.Second)
	compareTimes("First violations, marked as partial, worst", own.firstViolations, last.firstViolations, 100, time.Second)
	compare("Peak resident memory, loaded", "%.0f MB", own.loadedPeaks, last.loadedPeaks, mostMegabytes)
	compare("Peak resident memory, after filters and churn", "%.0f MB", own.peaks, last.peaks, mostMegabytes)
	compare("CPU when idle, countdowns ticking", "%.2f%%", own.ticking, last.ticking, 0.5)
	compare("CPU when idle, no countdown in view", "%.2f%%", own.still, last.still, 0.5)
	compareTimes("Key to frame, p99, idle", own.idleKeys, last.idleKeys, 99, slowestKey)
	compareTimes("Key to frame, p99, while loading", own.loadingKeys, last.loadingKeys, 99, slowestKey)
	compareTimes(fmt.Sprintf("Key to frame, p99, at %.0f report updates a second", median(own.churnRates)), own.churnKeys, last.churnKeys, 99, slowestKey)
	compareTimes("Filter over 100,000 rows, worst", own.filters, last.filters, 100, 30*time.Millisecond)
	compareTimes("Cluster change to screen, worst", own.changes, last.changes, 100, 500*time.Millisecond)
	return median(own.peaks), nil
}

func (b *bench) sit(kytop string, into *sitting) error {
	p, err := b.start(kytop)
	if err != nil {
		return err
	}
	defer p.Close()
	into.health = append(into.health, p.sees(`(?s)ENFORCING.*admission.*3/3.*CA expires`))
	into.firstViolations = append(into.firstViolations, p.sees(`(?s)partial: still loading.*policy-\d\d`))
	p.sees(loaded)
	into.loadedPeaks = append(into.loadedPeaks, p.peakMegabytes())
	time.Sleep(3 * time.Second)
	into.ticking = append(into.ticking, p.busy(20*time.Second))

	p.answers("6", `1/\d{5,}`)
	into.still = append(into.still, p.busy(10*time.Second))
	into.idleKeys = append(into.idleKeys, p.keyToFrame(func(presses int) bool { return presses < 100 })...)
	for _, filter := range []string{"service-4242", "svc42", "ns:load-007 severity:critical !policy:11"} {
		p.answers("/", ` / `)
		into.filters = append(into.filters, p.answers("\x1b[200~"+filter+"\x1b[201~", `filtered from`))
		p.answers("\x1b[27u", `/\d{5,} ╯`)
	}
	p.answers("g", ` 1/\d`)
	into.changes = append(into.changes, b.changeToScreen(p)...)
	stop := b.churn(200, b.reports)
	into.churnKeys = append(into.churnKeys, p.keyToFrame(func(presses int) bool { return presses < 500 })...)
	into.churnRates, into.peaks = append(into.churnRates, stop()), append(into.peaks, p.peakMegabytes())
	p.Close()
	return cmp.Or(p.err, b.sitWhileLoading(kytop, into))
}

var rowCount = regexp.MustCompile(`1/(\d+) ╯`)

// changeToScreen times new reports from before their request until they are counted on the screen.
func (b *bench) changeToScreen(p *program) (times []time.Duration) {
	for range 5 {
		count, _ := strconv.Atoi(append(rowCount.FindStringSubmatch(p.Screen()), "", "")[1])
		began := time.Now()
		p.err = cmp.Or(p.err, b.report(int(began.UnixMicro())))
		p.sees(fmt.Sprintf(`/%d ╯`, count+2))
		times = append(times, time.Since(began))
		p.answers("g", ` 1/\d`)
	}
	return times
}

func (b *bench) sitWhileLoading(kytop string, into *sitting) error {
	p, err := b.start(kytop, "--pane", "violations")
	if err != nil {
		return err
	}
	defer p.Close()
	p.sees(`load-0`)
	into.loadingKeys = append(into.loadingKeys, p.keyToFrame(func(int) bool { return strings.Contains(p.Screen(), "loading") })...)
	return p.err
}
