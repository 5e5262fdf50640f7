//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/client-go/rest"
)

const loaded = ` live *\n`

var continueToken = regexp.MustCompile(`"continue":"([^"]*)"`)

// rawRead pages through the reports and decodes nothing. It is the floor for any client.
func (b *bench) rawRead() (time.Duration, error) {
	client, err := rest.HTTPClientFor(b.server.Config)
	if err != nil {
		return 0, err
	}
	began := time.Now()
	for token := ""; ; {
		response, err := client.Get(strings.TrimSuffix(b.server.Config.Host, "/") + reportsAPI + "/policyreports?limit=500&continue=" + url.QueryEscape(token))
		if err != nil {
			return 0, err
		}
		body, err := io.ReadAll(response.Body)
		if err = errors.Join(err, response.Body.Close()); err != nil || response.StatusCode != http.StatusOK {
			return 0, cmp.Or(err, errors.New(response.Status))
		}
		// A custom resource's list has its metadata at the end.
		found := continueToken.FindSubmatch(body[max(0, len(body)-1000):])
		if found == nil || len(found[1]) == 0 {
			return time.Since(began).Round(time.Millisecond), nil
		}
		token = string(found[1])
	}
}

func (b *bench) measureTenth() error {
	p, err := b.start(b.kytop)
	if err != nil {
		return err
	}
	defer p.Close()
	took := p.sees(loaded)
	result("A tenth of the reports: everything loaded", "%s, peak %.0f MB", took, p.peakMegabytes())
	return p.err
}

func (b *bench) measureAll() error {
	// The first read warms the server, so that neither side pays for that.
	if _, err := b.rawRead(); err != nil {
		return err
	}
	raw, err := b.rawRead()
	if err != nil {
		return err
	}
	result("Raw paged read", "%s", raw)
	peak, err := b.measureKytop(raw)
	if err != nil {
		return err
	}
	return inTurn(b.measureKeysWhileLoading, func() error { return b.measureK9s(peak) })
}

func (b *bench) measureKytop(raw time.Duration) (peak float64, err error) {
	p, err := b.start(b.kytop)
	if err != nil {
		return 0, err
	}
	defer p.Close()
	result("First frame", "%s", p.sees(`1 Overview`))
	result("Health and webhooks filled in", "%s", p.sees(`(?s)ENFORCING.*admission.*3/3.*CA expires`))
	result("First violations, marked as partial", "%s", p.sees(`(?s)partial: still loading.*policy-\d\d`))
	took := p.sees(loaded)
	result("Everything loaded", "%s, %.2f times the raw read; peak %.0f MB", took, took.Seconds()/raw.Seconds(), p.peakMegabytes())
	time.Sleep(3 * time.Second)
	result("CPU when idle, countdowns ticking", "%.1f%% of a core", p.busy(30*time.Second))

	p.answers("6", `1/\d{5,}`)
	result("Key to frame, idle", "%s", p.keyToFrame(func(presses int) bool { return presses < 300 }))
	for _, filter := range []string{"service-4242", "svc42", "ns:load-007 severity:critical !policy:11"} {
		p.answers("/", ` / `)
		result("Filter `"+filter+"`", "%s", p.answers("\x1b[200~"+filter+"\x1b[201~", `filtered from`))
		p.answers("\x1b[27u", `/\d{5,} ╯`)
	}
	p.answers("g", ` 1/\d`)
	result("Cluster change to screen", "%s", b.changeToScreen(p))
	stop := b.churn(200, b.reports)
	keys := p.keyToFrame(func(presses int) bool { return presses < 500 })
	result("Key to frame, under report updates", "%s, at %.0f updates a second", keys, stop())
	result("Peak resident memory, after all of these", "%.0f MB", p.peakMegabytes())
	return p.peakMegabytes(), p.err
}

// changeToScreen times new reports from before their request until they are counted on the screen.
func (b *bench) changeToScreen(p *program) string {
	var times []time.Duration
	for range 10 {
		found := regexp.MustCompile(`(\d+) fail`).FindStringSubmatch(p.Screen())
		count, _ := strconv.Atoi(append(found, "", "")[1])
		began := time.Now()
		p.err = cmp.Or(p.err, b.report(int(began.UnixMicro())))
		p.sees(fmt.Sprintf(`%d fail`, count+2))
		times = append(times, time.Since(began).Round(time.Millisecond))
	}
	return fmt.Sprintf("%s at worst, of %d in a row", slices.Max(times), len(times))
}

func (b *bench) measureKeysWhileLoading() error {
	p, err := b.start(b.kytop, "--pane", "violations")
	if err != nil {
		return err
	}
	defer p.Close()
	p.sees(`load-0`)
	result("Key to frame, while loading", "%s", p.keyToFrame(func(int) bool { return strings.Contains(p.Screen(), "loading") }))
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
	p, err := b.start(b.k9s, "--readonly", "--splashless", "--all-namespaces", "--command", "policyreports", "--logFile", filepath.Join(b.home, "k9s.log"))
	if err != nil {
		return err
	}
	defer p.Close()
	first := p.sees(`Context:`)
	all := p.sees(fmt.Sprintf(`\[%d,?\d{3}\]`, b.reports/1000))
	busy := p.busy(15 * time.Second)
	result("k9s", "first frame %s, all rows %s, then %.0f%% of a core; peak %.0f MB, %.1f times kytop's", first, all, busy, p.peakMegabytes(), p.peakMegabytes()/kytopPeak)
	return p.err
}

func (b *bench) measureManyCRDs() error {
	const more = 300
	err := b.each(0, more, func(i int) error {
		return b.create(`{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","metadata":{"name":"things.g%d.example.com"},`+
			`"spec":{"group":"g%[1]d.example.com","scope":"Namespaced","names":{"kind":"Thing","plural":"things"},`+
			`"versions":[{"name":"v1","served":true,"storage":true,"schema":{"openAPIV3Schema":{"type":"object"}}}]}}`, i)
	})
	if err != nil {
		return err
	}
	time.Sleep(20 * time.Second)
	// The server sets up each type's storage at its first request, which a real cluster's controllers have long since made.
	for _, run := range []string{"first use of each", "again"} {
		p, err := b.start(b.kytop, "--pane", "cleanup")
		if err != nil {
			return err
		}
		first := p.sees(`1 Overview`)
		p.until("a complete pane", func(screen string) bool {
			return strings.Contains(screen, " active") && !strings.Contains(screen, "still loading")
		})
		result("With 300 more CRDs, "+run, "first frame %s, Cleanup complete %s", first, time.Since(p.started).Round(time.Millisecond))
		if p.Close(); p.err != nil {
			return p.err
		}
	}
	return nil
}
