// Package apply is the one path of every write: dry run, journal, send and read back.
package apply

import (
	"context"
	"time"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/journal"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
)

// Applier applies the plans of one session.
type Applier struct {
	Env     *feed.Env
	Cluster state.Cluster
	Journal *journal.Journal
	// User is the kubeconfig's name for the user. It is journalled if the server will not say who that is.
	User string
	// Snapshot gives the latest one. Fresh reads some feeds anew.
	Snapshot func() *state.Snapshot
	Fresh    func(context.Context, state.Feed) (*state.Snapshot, error)
	// Watch follows some feeds until the context ends, and gives their latest snapshot.
	Watch func(context.Context, state.Feed) func() *state.Snapshot
	// TakeBack plans the undo of a change that is still being made.
	TakeBack func(ctx context.Context, id string) (*plan.Plan, error)
	// Rights answers what the user may do.
	Rights  *feed.Questions[api.Access, bool]
	applied applied
}

// Notices lists this session's changes that were reverted, as far as a new snapshot shows.
func (a *Applier) Notices(snapshot *state.Snapshot, now time.Time) []state.Notice {
	return a.applied.notices(snapshot, now)
}
