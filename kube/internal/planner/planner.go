// Package planner turns what the user asks for into a plan. It reads the cluster, and never writes to it.
package planner

import (
	"context"
	"fmt"
	"time"

	"github.com/kytop/kytop/kube/backup"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/journal"
	"github.com/kytop/kytop/kube/internal/lists"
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

// on is the same planner, going by another snapshot.
func (pl *Planner) on(snapshot *state.Snapshot) *Planner {
	other := *pl
	other.Snapshot = func() *state.Snapshot { return snapshot }
	return &other
}

// link makes steps work only together, and apart from those of other groups.
func link(steps []plan.Step, group string) []plan.Step {
	return lists.Map(steps, func(step plan.Step) plan.Step {
		step.Linked, step.Group = true, group
		return step
	})
}

// savedRemoval deletes an object unless its spec has changed since it was read, and keeps a copy for undo.
func (pl *Planner) savedRemoval(ctx context.Context, object plan.Meta, summary string) (plan.Step, error) {
	raw, err := pl.Env.Client.Get(ctx, object.Ref, "")
	if err != nil {
		return plan.Step{}, fmt.Errorf("cannot read %s: %w", object.Ref, err)
	}
	current, err := api.DecodeMeta(object.Ref, raw)
	if err != nil {
		return plan.Step{}, err
	}
	if current.UID != object.UID || current.Generation != object.Generation {
		return plan.Step{}, fmt.Errorf("%s has just been edited: try again", object.Ref)
	}
	step := plan.Step{
		Verb: plan.Delete, Object: object.Ref, Manager: object.Manager, Summary: summary,
		ResourceVersion: current.ResourceVersion, Generation: current.Generation,
	}
	step.Manifest, err = backup.Authored(raw)
	return step, err
}
