//go:build linux

package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	loaded = `^.* live *\n`
	frame  = 16 * time.Millisecond
	// mostMegabytes is the dashboard's target on 50,000 reports.
	mostMegabytes = 120
)

// cost is what loading everything takes.
type cost struct {
	took, cpu time.Duration
	megabytes float64
}

func (b *bench) measureTenth() error {
	raw, err := b.warmRawRead()
	if err != nil {
		return err
	}
	reference("Raw paged read of a tenth of the reports", "%s", raw)
	p, err := b.start(b.kytop)
	if err != nil {
		return err
	}
	defer p.Close()
	b.tenth = cost{took: p.sees(loaded), megabytes: p.peakMegabytes()}
	return p.err
}

func (b *bench) measureAll() error {
	raw, err := b.warmRawRead()
	if err != nil {
		return err
	}
	reference("Raw paged read", "%s", raw)
	if err := inTurn(func() error { return b.measurePreview(raw) }, b.measureTraffic); err != nil {
		return err
	}
	if err := b.measureLoading(); err != nil {
		return err
	}
	peak, err := b.measureKytop()
	if err != nil {
		return err
	}
	return inTurn(b.measureKeysWhileLoading, func() error {
		return b.measureFirstFrame("First frame")
	}, func() error { return b.measureK9s(peak) })
}

func (b *bench) measureFirstFrame(name string) error {
	var times []time.Duration
	for range 10 {
		// The server is still at work for the last one.
		time.Sleep(time.Second)
		p, err := b.start(b.kytop)
		if err != nil {
			return err
		}
		times = append(times, p.sees(`1 Overview`))
		p.Close()
		if p.err != nil {
			return p.err
		}
	}
	percentileWithin(name+", worst", times, 100, 100*time.Millisecond)
	return nil
}

// measureLoading pairs each load with a raw read of its own, since the server's speed drifts.
func (b *bench) measureLoading() error {
	var ratios []float64
	var runs []string
	for range 3 {
		raw, err := b.rawRead()
		if err != nil {
			return err
		}
		p, err := b.start(b.kytop)
		if err != nil {
			return err
		}
		took := p.sees(loaded)
		p.Close()
		if p.err != nil {
			return p.err
		}
		ratios, runs = append(ratios, took.Seconds()/raw.Seconds()), append(runs, fmt.Sprint(took, " and ", raw))
	}
	slices.Sort(ratios)
	atMost("Everything loaded, against the raw read, median", "%.2f times", ratios[1], 1.1, strings.Join(runs, "; "))
	return nil
}

func (b *bench) measureKytop() (peak float64, err error) {
	p, err := b.start(b.kytop)
	if err != nil {
		return 0, err
	}
	defer p.Close()
	within("Health and webhooks filled in", p.sees(`(?s)ENFORCING.*admission.*3/3.*CA expires`), time.Second)
	within("First violations, marked as partial", p.sees(`(?s)partial: still loading.*policy-\d\d`), time.Second)
	all := cost{took: p.sees(loaded), megabytes: p.peakMegabytes()}
	atMost("Peak resident memory, loaded", "%.0f MB", all.megabytes, mostMegabytes, "")
	if tenth := b.tenth; tenth.took > 0 {
		atMost("Time to load, against a tenth of the reports", "%.1f times", all.took.Seconds()/tenth.took.Seconds(), 10, tenth.took.String())
		atMost("Memory to load, against a tenth", "%.1f times",
			all.megabytes/tenth.megabytes, 10, fmt.Sprintf("%.0f and %.0f MB", all.megabytes, tenth.megabytes))
	}
	time.Sleep(3 * time.Second)
	atMost("CPU when idle, countdowns ticking", "%.1f%%", p.busy(30*time.Second), 1, "")

	p.answers("6", `1/\d{5,}`)
	percentileWithin("Key to frame, p99, idle", p.keyToFrame(func(presses int) bool { return presses < 300 }), 99, frame)
	var filters []time.Duration
	for _, filter := range []string{"service-4242", "svc42", "ns:load-007 severity:critical !policy:11"} {
		p.answers("/", ` / `)
		filters = append(filters, p.answers("\x1b[200~"+filter+"\x1b[201~", `filtered from`))
		p.answers("\x1b[27u", `/\d{5,} ╯`)
	}
	percentileWithin("Filter result, worst", filters, 100, 100*time.Millisecond)
	p.answers("g", ` 1/\d`)
	percentileWithin("Cluster change to screen, worst", b.changeToScreen(p), 100, 500*time.Millisecond)
	stop := b.churn(200, b.reports)
	keys := p.keyToFrame(func(presses int) bool { return presses < 1000 })
	percentileWithin(fmt.Sprintf("Key to frame, p99, at %.0f report updates a second", stop()), keys, 99, frame)
	atMost("Peak resident memory, after all of these", "%.0f MB", p.peakMegabytes(), mostMegabytes, "")
	return p.peakMegabytes(), p.err
}

// changeToScreen times new reports from before their request until they are counted on the screen.
func (b *bench) changeToScreen(p *program) (times []time.Duration) {
	for range 10 {
		found := regexp.MustCompile(`(\d+) fail`).FindStringSubmatch(p.Screen())
		count, _ := strconv.Atoi(append(found, "", "")[1])
		began := time.Now()
		p.err = cmp.Or(p.err, b.report(int(began.UnixMicro())))
		p.sees(fmt.Sprintf(`%d fail`, count+2))
		times = append(times, time.Since(began))
	}
	return times
}

func (b *bench) measureKeysWhileLoading() error {
	p, err := b.start(b.kytop, "--pane", "violations")
	if err != nil {
		return err
	}
	defer p.Close()
	p.sees(`load-0`)
	percentileWithin("Key to frame, p99, while loading", p.keyToFrame(func(int) bool { return strings.Contains(p.Screen(), "loading") }),
		99, 10*time.Millisecond)
	return p.err
}

func (b *bench) measureK9s(kytopPeak float64) error {
	if b.k9s == "" {
		return nil
	}
	// Otherwise k9s asks the internet for its latest version.
	if err := os.WriteFile(filepath.Join(b.home, "config.yaml"), []byte("k9s:\n  skipLatestRevCheck: true\n"), 0o600); err != nil {
		return err
	}
	p, err := b.start(b.k9s, "--readonly", "--splashless", "--all-namespaces", "--command", "policyreports", "--logFile",
		filepath.Join(b.home, "k9s.log"))
	if err != nil {
		return err
	}
	defer p.Close()
	first := p.sees(`Context:`)
	all := p.sees(fmt.Sprintf(`\[%d,?\d{3}\]`, b.reports/1000))
	busy := p.busy(15 * time.Second)
	reference("k9s", "first frame %s, all rows %s, then %.0f%% of a core; peak %.0f MB", first, all, busy, p.peakMegabytes())
	atMost("kytop's peak, against k9s's", "%.1f%%", 100*kytopPeak/p.peakMegabytes(), 100.0/12, "")
	return p.err
}

func (b *bench) measureManyCRDs() error {
	const more = 300
	err := b.each(0, more, func(i int) error {
		return b.create(`{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition",`+
			`"metadata":{"name":"things.g%d.example.com"},`+
			`"spec":{"group":"g%[1]d.example.com","scope":"Namespaced","names":{"kind":"Thing","plural":"things"},`+
			`"versions":[{"name":"v1","served":true,"storage":true,"schema":{"openAPIV3Schema":{"type":"object"}}}]}}`, i)
	})
	if err != nil {
		return err
	}
	time.Sleep(20 * time.Second)
	// The server sets up each type's storage at its first request, which a real cluster's controllers have long since made.
	for _, run := range []string{"at the server's first use of them", "again"} {
		p, err := b.start(b.kytop, "--pane", "cleanup")
		if err != nil {
			return err
		}
		// The timeline comes first, with a plain number, only when no source is loading or has failed.
		within("Cleanup complete with 300 more CRDs, "+run, p.sees(` active .*\n│ Next hour: Kyverno deletes \d`), 5*time.Second)
		p.Close()
		if p.err != nil {
			return p.err
		}
	}
	return b.measureFirstFrame("First frame with 300 more CRDs")
}
