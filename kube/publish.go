package kube

import (
	"time"

	"github.com/kytop/kytop/kube/internal/collect"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/state"
)

const (
	// Snapshots come quickly while the verdict's sources find one another, and a few times a second after.
	startPause, usualPause = 25 * time.Millisecond, 300 * time.Millisecond
	// idleRound lets aged answers be asked again while nothing changes.
	idleRound = 5 * time.Second
)

// publish makes a snapshot whenever something has changed, until the session ends.
func (s *Session) publish() {
	scope := collect.Scope{
		Cluster:          s.cluster,
		Home:             s.options.Home,
		Only:             s.options.Only,
		KyvernoNamespace: s.options.KyvernoNamespace,
		Probing:          s.options.Probing,
		Measuring:        s.options.Measuring,
		Labels:           s.labels.Load,
		CountsOnly:       s.options.CountsOnly && s.options.Once,
	}
	collector := collect.New(s.env, scope, s.prober, s.journal)
	for {
		began, now, feeds := time.Now(), s.Now(), Feed(s.feeds.Load())
		snapshot := collector.Snapshot(feeds, now)
		snapshot.Notices = s.applier.Notices(snapshot, now)
		s.latest.Store(snapshot)
		feed.Signal(s.updates)
		if s.options.Once && state.Settled(snapshot) {
			return
		}
		pause := usualPause
		if s.options.Once || snapshot.Loading(collect.Implied(feeds)&(Verdict|Proof)) {
			pause = startPause
		}
		// On a large cluster, making snapshots takes at most a quarter of one core.
		if !feed.Sleep(s.env.Context(), max(pause, 3*time.Since(began))) {
			return
		}
		select {
		case <-s.env.Changed:
		case <-time.After(idleRound):
		case <-s.env.Context().Done():
			return
		}
	}
}
