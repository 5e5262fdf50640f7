package fleet

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/doctor"
	"github.com/kytop/kytop/kube/internal/feed"
)

// Connect opens a context with some options.
type Connect func(ctx context.Context, name string, options kube.Options) (*kube.Session, error)

// Fleet is some clusters, and the latest row of each.
type Fleet struct {
	connect Connect
	lanes   lanes
	changed chan struct{}
	mutex   sync.Mutex
	rows    map[string]Row
}

// New contacts nothing yet.
func New(contexts []string, connect Connect) *Fleet {
	f := &Fleet{connect: connect, lanes: newLanes(), changed: make(chan struct{}, 1), rows: map[string]Row{}}
	for _, name := range contexts {
		f.rows[name] = Row{Context: name, State: Waiting}
	}
	return f
}

// Rows lists the clusters, worst first.
func (f *Fleet) Rows() []Row {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.SortedFunc(maps.Values(f.rows), worstFirst)
}

// Changed receives a signal when some row has.
func (f *Fleet) Changed() <-chan struct{} { return f.changed }

func (f *Fleet) put(row Row) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.rows[row.Context] = row
	feed.Signal(f.changed)
}

// each runs work for every cluster, and returns when all have ended.
func (f *Fleet) each(work func(last Row)) {
	var running sync.WaitGroup
	for _, row := range f.Rows() {
		running.Go(func() { work(row) })
	}
	running.Wait()
}

// Read reads every cluster once.
func (f *Fleet) Read(ctx context.Context) {
	f.each(func(last Row) { f.read(ctx, last, kube.Options{Feeds: rowFeeds(time.Now())}, summarize) })
}

// Examine runs the whole doctor on every cluster, with the probing and measuring that the options ask for.
func (f *Fleet) Examine(ctx context.Context, options kube.Options) {
	options.Feeds = doctor.Feeds()
	examine := func(context string, s *kube.Snapshot, now time.Time) Row {
		row := Row{Context: context, State: Read, At: time.Now(), Health: s.Health(now), Caveats: doctor.Caveats(s)}
		row.Findings, row.Problems = doctor.Examine(s, now)
		return row
	}
	f.each(func(last Row) { f.read(ctx, last, options, examine) })
}

const (
	rereadAfter = 30 * time.Second
	// A cluster rests at least this many times as long as it took to read.
	restsFor = 10
)

// Follow reads every cluster again and again, until the context ends. One that needs a person is tried just once.
func (f *Fleet) Follow(ctx context.Context) {
	f.each(func(last Row) {
		pause := rereadAfter - time.Since(last.At)
		if last.State != Read {
			pause = 0
		}
		for feed.Sleep(ctx, pause) {
			var took time.Duration
			if last, took = f.read(ctx, last, kube.Options{Feeds: rowFeeds(time.Now())}, summarize); last.State == SignIn {
				return
			}
			if pause = rereadAfter; last.State == Read {
				pause = max(pause, restsFor*took)
			}
		}
	})
}

// Forget makes the next Follow read a cluster at once, as someone may have changed it.
func (f *Fleet) Forget(context string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if row, known := f.rows[context]; known && row.State == Read {
		row.State = Reading
		f.rows[context] = row
	}
}
