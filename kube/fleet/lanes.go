package fleet

import (
	"context"
	"sync"
	"time"
)

const (
	// A few clusters are read at full speed. Those that take long step aside, and with them there are never more than mostOpen.
	mostBusy, mostOpen = 4, 16
	// A cluster that has sent nothing after silentAfter holds no memory, so it does not count at all.
	silentAfter, slowAfter = time.Second, 3 * time.Second
)

// lanes bound the clusters that are read at once, without letting a dead or slow one hold up the rest.
type lanes struct{ busy, open chan struct{} }

func newLanes() lanes {
	return lanes{busy: make(chan struct{}, mostBusy), open: make(chan struct{}, mostOpen)}
}

// place is one cluster's in both lanes.
type place struct{ leaveBusy, leaveOpen func() }

func (l lanes) enter(ctx context.Context) (*place, bool) {
	p := &place{leaveBusy: func() {}, leaveOpen: func() {}}
	for _, lane := range []struct {
		room  chan struct{}
		leave *func()
	}{{room: l.open, leave: &p.leaveOpen}, {room: l.busy, leave: &p.leaveBusy}} {
		select {
		case lane.room <- struct{}{}:
			*lane.leave = sync.OnceFunc(func() { <-lane.room })
		case <-ctx.Done():
			p.leave()
			return nil, false
		}
	}
	return p, true
}

func (p *place) leave() {
	p.leaveBusy()
	p.leaveOpen()
}

// yieldLater steps aside if the reading takes long. It returns what calls that off.
func (p *place) yieldLater(hasAnswered func() bool) (cancel func()) {
	silent := time.AfterFunc(silentAfter, func() {
		if !hasAnswered() {
			p.leave()
		}
	})
	slow := time.AfterFunc(slowAfter, p.leaveBusy)
	return func() {
		silent.Stop()
		slow.Stop()
	}
}
