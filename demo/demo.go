// Package demo is a simulated cluster. It is an http.RoundTripper that serves
// as much of the Kubernetes API as kytop asks for, so nothing else knows that it is not real.
package demo

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// Cluster is a sandbox cluster that runs Kyverno.
type Cluster struct {
	mutex   sync.Mutex
	started time.Time
	objects map[key]*object
	version int
	events  []event
	// changed is closed and replaced with each event.
	changed chan struct{}
	parts   []part
	// frozen scenarios keep their fault instead of recovering.
	frozen bool
	// down means that no admission replica is ready.
	down bool
	// revived is when the flaky replica last started again.
	revived time.Time
	// slow means that one policy takes seconds.
	slow bool
	// scannedFor names the policies and exceptions that there were at the last scan.
	scannedFor []string
	// originals has each ClusterPolicy as it was last stored, even once it is gone.
	originals map[string]*object
	// unreachable means that no request is answered.
	unreachable bool
}

var scenarios = map[string]func(*Cluster){
	"sandbox":   func(*Cluster) {},
	"lockout":   lockout,
	"upgrade":   upgrade,
	"slow":      slow,
	"migration": migration,
}

// New builds the cluster of a scenario. It stands still until Run.
func New(scenario string) (*Cluster, error) {
	arrange, known := scenarios[strings.ToLower(scenario)]
	if !known {
		arrange, known = members[scenario]
	}
	if !known {
		return nil, fmt.Errorf("there is no demo %q: choose fleet, %s", scenario, strings.Join(slices.Sorted(maps.Keys(scenarios)), ", "))
	}
	c := &Cluster{started: time.Now().UTC().Truncate(time.Second), objects: map[key]*object{}, changed: make(chan struct{})}
	c.originals = map[string]*object{}
	c.seed()
	arrange(c)
	return c, nil
}
