package fleet

import (
	"context"
	"sync"
	"time"
)

const (
	// A few clusters are read at full speed. Those that take long step aside, and with them there are never more than mostOpen.
	mostBusy, mostOpen = 4, 16
	// A cluster that has sent nothing after silentAfter holds no memory, so it does not count until it answers.
	silentAfter, slowAfter = time.Second, 3 * time.Second
)

// lanes bound the clusters that are read at once, without letting a dead or slow one hold up the rest.
type lanes struct{ busy, open chan struct{} }

func newLanes() lanes {
	return lanes{busy: make(chan struct{}, mostBusy), open: make(chan struct{}, mostOpen)}
}

// place is one cluster's in both lanes. It is for one goroutine and its timers.
type place struct {
	lanes
	mutex          sync.Mutex
	inBusy, inOpen bool
}

func (l lanes) enter(ctx context.Context) (*place, bool) {
	p := &place{lanes: l}
	p.inOpen = waitFor(ctx, l.open)
	p.inBusy = p.inOpen && waitFor(ctx, l.busy)
	if !p.inBusy {
		p.leave()
	}
	return p, p.inBusy
}

func waitFor(ctx context.Context, lane chan<- struct{}) bool {
	select {
	case lane <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (p *place) leave() { p.stepAside(func() bool { return true }) }

// stepAside leaves the busy lane, and the other too if the cluster is silent.
func (p *place) stepAside(silent func() bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.inBusy {
		<-p.busy
	}
	p.inBusy = false
	if p.inOpen && silent() {
		<-p.open
		p.inOpen = false
	}
}

// counts takes a place again for a cluster that was silent and has answered. It reports false if there is none.
func (p *place) counts() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !p.inOpen {
		select {
		case p.open <- struct{}{}:
			p.inOpen = true
		default:
		}
	}
	return p.inOpen
}

// yieldLater steps aside if the reading takes long. It returns what calls that off.
func (p *place) yieldLater(silent func() bool) (cancel func()) {
	early := time.AfterFunc(silentAfter, func() {
		if silent() {
			p.stepAside(silent)
		}
	})
	late := time.AfterFunc(slowAfter, func() { p.stepAside(func() bool { return false }) })
	return func() {
		early.Stop()
		late.Stop()
	}
}
