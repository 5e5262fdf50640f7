// Package planner turns what the user asks for into a plan. It reads the cluster, and never writes to it.
package planner

import (
	"context"
	"time"

	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/journal"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

// Planner makes the plans of one session.
type Planner struct {
	Env     *feed.Env
	Cluster state.Cluster
	Journal *journal.Journal
	// KyvernoNamespace is set if the user named it, in which case no other was searched.
	KyvernoNamespace string
	// Snapshot gives the latest one. Fresh reads some feeds anew, for a plan that cannot trust the watches.
	Snapshot func() *state.Snapshot
	Fresh    func(context.Context, state.Feed) (*state.Snapshot, error)
}

func (pl *Planner) now() time.Time { return pl.Env.Client.Clock.Now() }

// titleFor takes a verb such as "Delete".
func titleFor(verb string, steps []plan.Step) string {
	if len(steps) == 1 {
		return verb + " " + steps[0].Object.String()
	}
	return verb + " " + words.Count(len(steps), "object")
}
