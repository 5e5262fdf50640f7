package fleet

import (
	"context"
	"errors"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/state"
)

type summarizer func(context string, s *kube.Snapshot, now time.Time) Row

// reading is one read of one cluster.
type reading struct {
	*Fleet
	last    Row
	options kube.Options
	reduce  summarizer
	// awake means that it has answered late before, so that it keeps its place while it is silent.
	awake bool
}

// errNoRoom ends the read of a cluster that answers late, when others have taken every place.
var errNoRoom = errors.New("too many clusters are open")

func (f *Fleet) read(ctx context.Context, last Row, options kube.Options, reduce summarizer) (Row, time.Duration) {
	options.Once, options.CountsOnly, options.Unattended = true, true, true
	options.ReadOnly = "the fleet view"
	r := &reading{Fleet: f, last: last, options: options, reduce: reduce}
	row, took, err := r.inTurn(ctx)
	if errors.Is(err, errNoRoom) {
		r.awake = true
		row, took, err = r.inTurn(ctx)
	}
	switch {
	case ctx.Err() != nil:
		return last, 0
	case errors.Is(err, kube.ErrNeedsPerson):
		row = unread(last.Context, SignIn, errors.New("its credential plugin needs you to sign in"))
	case errors.Is(err, feed.ErrBusy):
		row = unread(last.Context, Busy, err)
	case err != nil:
		row = unread(last.Context, Unreachable, err)
	}
	f.put(row)
	return row, took
}

func (r *reading) inTurn(ctx context.Context) (Row, time.Duration, error) {
	place, entered := r.lanes.enter(ctx)
	if !entered {
		return r.last, 0, ctx.Err()
	}
	defer place.leave()
	began := time.Now()
	row, err := r.settle(ctx, place)
	return row, time.Since(began), err
}

// settle shows a first row as soon as there is a verdict, and returns the whole one.
func (r *reading) settle(ctx context.Context, place *place) (Row, error) {
	session, err := r.connect(ctx, r.last.Context, r.options)
	if err != nil {
		return r.last, err
	}
	defer session.Close()
	session.Start(nil)
	defer place.yieldLater(func() bool { return !r.awake && !state.Heard(session.Snapshot()) })()

	for {
		snapshot, err := session.Next()
		switch {
		case err != nil:
			return r.last, err
		case state.Heard(snapshot) && !place.counts():
			return r.last, errNoRoom
		case state.Settled(snapshot):
			return r.reduce(r.last.Context, snapshot, session.Now()), nil
		case r.last.State == Waiting && !snapshot.Loading(kube.Verdict|kube.Proof):
			r.last = Row{Context: r.last.Context, State: Reading, At: time.Now(), Health: snapshot.Health(session.Now()), Version: snapshot.Version()}
			r.put(r.last)
		}
	}
}
