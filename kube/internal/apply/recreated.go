package apply

import (
	"context"
	"time"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/plan"
)

// Recreated waits a moment, and names the removed configurations that have come back.
func (a *Applier) Recreated(ctx context.Context, outcomes []plan.Outcome) []string {
	var names []string
	feed.Sleep(ctx, 3*time.Second)
	for _, outcome := range outcomes {
		if raw, err := a.Env.Client.Get(ctx, outcome.Step.Object, api.MetadataOnly); err == nil && outcome.OK() &&
			!plan.Same(plan.Lookup(raw, "/metadata/uid"), plan.Value(outcome.Step.Object.UID)) {
			names = append(names, outcome.Step.Object.Name)
		}
	}
	return names
}
