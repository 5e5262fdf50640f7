package kube

import (
	"context"

	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/state"
)

// fresh reads the feeds directly, now. It is for plans that must be right when the watches cannot be trusted.
// Asking for Proof then sends a probe even where nothing is in doubt.
func (s *Session) fresh(ctx context.Context, feeds state.Feed) (*state.Snapshot, error) {
	options := s.options
	options.Feeds, options.Once = feeds, true
	if options.Probing == state.ProbeInDoubt {
		options.Probing = state.ProbeAlways
	}
	direct := newSession(feed.NewEnv(ctx, s.client, true), s.cluster, options)
	direct.prober = s.prober
	defer direct.env.Close()
	direct.Start(nil)
	return direct.Settled()
}
