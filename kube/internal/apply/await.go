package apply

import (
	"context"
	"fmt"
	"time"

	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
)

const (
	awaitAtMost = time.Minute
	awaitEvery  = 250 * time.Millisecond
	// Only Kyverno's leader shows that it has seen a policy. The other replicas, and each API server's copy of the webhooks, get this long.
	settleFor = 3 * time.Second
)

// await returns once the policies have been in force for a moment, or says which one is not.
func (a *Applier) await(ctx context.Context, policies []plan.Awaited) error {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	latest := a.Watch(watching, state.Verdict)
	began := time.Now()
	for lastMissing := began; feed.Sleep(ctx, awaitEvery); {
		err := notInForce(latest(), policies, a.Env.Client.Clock.Now())
		switch {
		case err == nil && time.Since(lastMissing) > settleFor:
			return nil
		case err != nil && time.Since(began) > awaitAtMost:
			return err
		case err != nil:
			lastMissing = time.Now()
		}
	}
	return ctx.Err()
}

func notInForce(snapshot *state.Snapshot, policies []plan.Awaited, now time.Time) error {
	for _, awaited := range policies {
		if reason := state.NotInForce(snapshot, awaited, now); reason != "" {
			return fmt.Errorf("%s is not in force: %s", awaited.Policy, reason)
		}
	}
	return nil
}
