//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const (
	loaded     = `^.* live *\n`
	slowestKey = 10 * time.Millisecond
	// mostMegabytes is the dashboard's target on 50,000 reports.
	mostMegabytes = 100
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
	b.tenth, err = b.load(b.kytop)
	return err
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
	peak, err := b.measureDashboard()
	if err != nil {
		return err
	}
	return inTurn(func() error { return b.measureFirstFrame("First frame") }, func() error { return b.measureK9s(peak) })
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
	compareTimes(name+", worst", times, nil, 100, 100*time.Millisecond)
	return nil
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
