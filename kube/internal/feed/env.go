// Package feed keeps small records of cluster objects current, and knows at
// every moment whether they are.
package feed

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/kytop/kytop/kube/internal/api"
)

// Env is what all the sources of one connection share.
type Env struct {
	Client *api.Client
	Link   *Link
	// Once makes each source list once and not watch.
	Once bool
	// Changed receives a signal when any source has news, and Missing when a type has vanished.
	Changed, Missing chan struct{}

	ctx             context.Context
	stop            context.CancelCauseFunc
	running         sync.WaitGroup
	asked, answered atomic.Int64
	// Each lane bounds the requests in flight, and keeps hundreds of minor ones from delaying the rest.
	sweepLane, askLane chan struct{}
}

// NewEnv starts nothing yet.
func NewEnv(ctx context.Context, client *api.Client, once bool) *Env {
	env := &Env{
		Client: client, Once: once,
		Changed: make(chan struct{}, 1), Missing: make(chan struct{}, 1),
		sweepLane: make(chan struct{}, 8), askLane: make(chan struct{}, 8),
	}
	env.ctx, env.stop = context.WithCancelCause(ctx)
	env.Link = newLink(env)
	return env
}

// Context ends with the connection. Its cause says why.
func (e *Env) Context() context.Context { return e.ctx }

// Go runs work until the connection ends. A panic ends the connection instead of
// the process, so that the terminal can be restored first.
func (e *Env) Go(work func()) {
	e.running.Go(func() {
		defer e.Recover()
		work()
	})
}

// Recover is deferred by a goroutine that Go did not start.
func (e *Env) Recover() {
	if cause := recover(); cause != nil {
		e.stop(fmt.Errorf("internal error: %v\n%s", cause, debug.Stack()))
	}
}

// Close ends every goroutine, and waits for them.
func (e *Env) Close() {
	e.stop(nil)
	e.running.Wait()
}

// Signal leaves one wake-up in a channel, and never blocks.
func Signal(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}

// Sleep reports false if the context ended first.
func Sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

// enter waits for room in a lane. A nil lane always has room.
func enter(ctx context.Context, lane chan struct{}) (leave func()) {
	if lane != nil {
		select {
		case lane <- struct{}{}:
			return func() { <-lane }
		case <-ctx.Done():
		}
	}
	return func() {}
}

const requestsInFlight = 8

// InParallel runs work for each index, a few at a time.
func (e *Env) InParallel(ctx context.Context, count int, work func(i int)) {
	workqueue.ParallelizeUntil(ctx, requestsInFlight, count, func(i int) {
		defer e.Recover()
		work(i)
	})
}
