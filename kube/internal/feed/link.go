package feed

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kytop/kytop/kube/internal/api"
)

const (
	probeEvery   = 4 * time.Second
	probeTimeout = 6 * time.Second
	firstTimeout = 10 * time.Second
	longestRetry = 8 * time.Second
	// overdue is how long since the last answer counts as a stall even if no probe has
	// failed, which is how a laptop's sleep shows.
	overdue = probeEvery + probeTimeout + 2*time.Second
)

var errStalled = errors.New("the connection stalled")

// ErrBusy is the silence of a server that has finished a TLS handshake, and so is there.
var ErrBusy = errors.New("the server does not answer, though it takes connections")

// Link knows whether the server answers. A watch on a dead connection looks just like
// a quiet one, so each unbroken stretch of answers is an epoch and no watch outlives its own.
type Link struct {
	env   *Env
	mutex sync.Mutex
	epoch context.Context
	end   context.CancelCauseFunc
	// renewed is closed when the next epoch begins.
	renewed chan struct{}
	heard   time.Time
}

func newLink(env *Env) *Link {
	link := &Link{env: env, renewed: make(chan struct{})}
	link.epoch, link.end = context.WithCancelCause(env.ctx)
	return link
}

// State gives the time of the last answer, and why the server cannot be reached now.
func (l *Link) State() (heard time.Time, down error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if !l.env.Once && !l.heard.IsZero() && time.Since(l.heard) > overdue {
		if l.epoch.Err() == nil {
			Signal(l.env.Changed)
		}
		l.end(errStalled)
	}
	return l.heard, context.Cause(l.epoch)
}

// Await returns the current epoch, after waiting for one if the server is away.
func (l *Link) Await(ctx context.Context) context.Context {
	for {
		l.mutex.Lock()
		epoch, renewed := l.epoch, l.renewed
		l.mutex.Unlock()
		if epoch.Err() == nil || l.env.Once {
			return epoch
		}
		select {
		case <-renewed:
		case <-ctx.Done():
			return epoch
		}
	}
}

func (l *Link) fail(cause error) {
	l.mutex.Lock()
	l.end(cause)
	l.mutex.Unlock()
	Signal(l.env.Changed)
}

// Run probes until the connection ends. A server that has never answered ends it.
func (l *Link) Run() {
	pause, timeout := time.Duration(0), firstTimeout
	for Sleep(l.env.ctx, pause) {
		if _, down := l.State(); down != nil {
			l.env.Client.DropConnections()
		}
		err := l.probe(timeout)
		heard, _ := l.State()
		switch {
		case err == nil:
			l.renew()
			if l.env.Once {
				return
			}
			pause, timeout = probeEvery, probeTimeout
		case heard.IsZero() && api.Code(err) != http.StatusTooManyRequests:
			l.env.stop(Unreachable{err})
		default:
			l.fail(err)
			pause = min(max(2*pause, time.Second), longestRetry)
		}
	}
}

func (l *Link) renew() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.heard.IsZero() || l.epoch.Err() != nil {
		defer Signal(l.env.Changed)
	}
	// Round drops the monotonic reading, which stands still while a laptop sleeps.
	l.heard = time.Now().Round(0)
	if l.epoch.Err() != nil {
		l.epoch, l.end = context.WithCancelCause(l.env.ctx)
		close(l.renewed)
		l.renewed = make(chan struct{})
	}
}

func (l *Link) probe(timeout time.Duration) error {
	if err := l.env.Client.Credentials.Ready(l.env.ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(l.env.ctx, timeout)
	defer cancel()
	var isSecured atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		_, isTLS := got.Conn.(*tls.Conn)
		isSecured.Store(isTLS)
	}})
	_, err := l.env.Client.Do(ctx, api.Request{Path: "/version"})
	heard, _ := l.State()
	switch code, isLate := api.Code(err), errors.Is(err, context.DeadlineExceeded); {
	// Each source of a single reading says for itself that it was turned away.
	case code == http.StatusForbidden, code == http.StatusTooManyRequests && l.env.Once:
		return nil
	// This request may only be behind the others in the server's queue.
	case isLate && heard.IsZero() && l.env.Client.HasAnswered():
		return nil
	case isLate && isSecured.Load():
		return ErrBusy
	case code == http.StatusUnauthorized:
		return fmt.Errorf("the server rejects your credentials (%w)", err)
	case isLate:
		return errors.New("the server does not answer")
	}
	return err
}

// Unreachable ends a connection whose server never answered.
type Unreachable struct{ error }

func (u Unreachable) Unwrap() error { return u.error }
