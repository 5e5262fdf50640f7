package collect

import (
	"context"
	"sync"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/latency"
	"github.com/kytop/kytop/kube/internal/state"
)

// pace is how often a source is scraped.
type pace struct {
	every time.Duration
	// restPerWork keeps large pages from taking more than a share of one core.
	restPerWork time.Duration
}

var (
	// The overview shows one line, and may stay open all day.
	glancePace = pace{every: 15 * time.Second, restPerWork: 100}
	panePace   = pace{every: 3 * time.Second, restPerWork: 4}
	// The API server's page is large whatever Kyverno does.
	serverPace = pace{every: 15 * time.Second, restPerWork: 10}
)

const (
	// firstRateAfter is the pause before the second scrape, without which there is nothing to show.
	firstRateAfter = 2 * time.Second
	// longestRest keeps scrapes close enough together to be compared.
	longestRest = time.Minute
)

// meter scrapes in the background, and holds what the scrapes add up to.
type meter struct {
	scraper
	mutex   sync.Mutex
	install admission.Install
	readings
}

type readings struct {
	replicas  latency.Replicas
	servers   latency.Servers
	serverErr error
	// listErr is why the replicas could not be listed at the end of a window.
	listErr error
	// finished means that a single measurement is over.
	finished bool
}

// change drops what arrives after its scraping was stopped, since that is only the error of having been stopped.
func (m *meter) change(ctx context.Context, change func(*readings)) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if ctx.Err() == nil {
		change(&m.readings)
		feed.Signal(m.env.Changed)
	}
}

func (m *meter) current() (readings, admission.Install) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.readings, m.install
}

func (m *meter) follow(install admission.Install) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.install = install
}

// readReplicas reports whether any could be read.
func (m *meter) readReplicas(ctx context.Context) (someRead bool) {
	before, install := m.current()
	var pods []*admission.Pod
	if controller := install.Controller(admission.Admission); controller != nil {
		pods = install.PodsOf(controller)
	}
	at := m.env.Client.Clock.Now()
	round := m.scraper.replicas(ctx, pods)
	after := before.replicas.After(at, round)
	m.change(ctx, func(r *readings) { r.replicas = after })
	for _, scrape := range round {
		someRead = someRead || scrape.Err == nil
	}
	return someRead
}

func (m *meter) readServer(ctx context.Context) (read bool) {
	before, _ := m.current()
	at, after := m.env.Client.Clock.Now(), before.servers
	counts, err := m.server(ctx, before.servers, m.env.Once && !before.servers.At.IsZero())
	if err == nil {
		after = before.servers.After(at, counts)
	}
	m.change(ctx, func(r *readings) { r.servers, r.serverErr = after, err })
	return err == nil
}

// repeat scrapes until the context ends. A source that gives nothing is asked seldom, since each refusal fills an audit log.
func repeat(ctx context.Context, p pace, read func(context.Context) bool) {
	for failures, every := 0, firstRateAfter; ; every = p.every {
		began := time.Now()
		if read(ctx) {
			failures = 0
		} else {
			failures++
		}
		rest := max(every, p.restPerWork*time.Since(began), time.Duration(failures)*p.every)
		if every == firstRateAfter && failures == 0 {
			rest = every
		}
		if !feed.Sleep(ctx, min(rest, longestRest)) {
			return
		}
	}
}

// start scrapes the wanted feeds until the context ends.
func (m *meter) start(ctx context.Context, wanted state.Feed) {
	now := m.env.Client.Clock.Now()
	m.change(ctx, func(r *readings) { r.replicas, r.servers = r.replicas.Resumed(now), r.servers.Resumed(now) })
	replicaPace := glancePace
	if wanted&state.Callers != 0 {
		replicaPace = panePace
		m.env.Go(func() { repeat(ctx, serverPace, m.readServer) })
	}
	if wanted&state.Traffic != 0 {
		m.env.Go(func() { repeat(ctx, replicaPace, m.readReplicas) })
	}
}

// measureOnce scrapes at both ends of a window, or just once if there is none.
func (m *meter) measureOnce(ctx context.Context, wanted state.Feed, how state.Measuring) {
	defer m.change(ctx, func(r *readings) { r.finished = true })
	if wanted = m.readAll(ctx, wanted); wanted == 0 || how.Window == 0 {
		return
	}
	for end := time.Now().Add(how.Window); time.Now().Before(end); {
		if how.Progress != nil {
			how.Progress(time.Until(end))
		}
		if !feed.Sleep(ctx, min(time.Second, time.Until(end))) {
			return
		}
	}
	if wanted&state.Traffic != 0 {
		err := m.relist(ctx)
		m.change(ctx, func(r *readings) { r.listErr = err })
	}
	m.readAll(ctx, wanted)
}

// readAll returns the feeds that gave something.
func (m *meter) readAll(ctx context.Context, wanted state.Feed) state.Feed {
	feeds := []state.Feed{state.Traffic, state.Callers}
	readers := []func(context.Context) bool{m.readReplicas, m.readServer}
	m.env.InParallel(ctx, len(feeds), func(i int) {
		if wanted&feeds[i] == 0 || !readers[i](ctx) {
			feeds[i] = 0
		}
	})
	return feeds[0] | feeds[1]
}

// relist finds the replicas that came or went during a window, as nothing watches them in a single read.
func (m *meter) relist(ctx context.Context) error {
	_, install := m.current()
	collection := api.Pods.In(install.Namespace, "")
	raws, err := m.env.Client.List(ctx, api.Selection{Collection: collection, Labels: admission.Selector})
	if err != nil {
		return err
	}
	install.Pods = nil
	for _, raw := range raws {
		if pod, err := admission.DecodePod(collection, raw); err == nil && pod != nil {
			install.Pods = append(install.Pods, pod)
		}
	}
	m.follow(install)
	return nil
}
