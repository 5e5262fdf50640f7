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
	awaitEvery  = time.Second
	// Only Kyverno's leader shows that it has seen a policy. The other replicas, and each API server's copy of the webhooks, get this long.
	settleFor = 3 * time.Second
)

// await returns once the policies have been in force for a moment, or says which one is not.
func (a *Applier) await(ctx context.Context, policies []plan.Awaited) error {
	if len(policies) == 0 {
		return nil
	}
	deadline := time.Now().Add(awaitAtMost)
	for settled := false; ; {
		err := a.inForce(ctx, policies)
		pause := awaitEvery
		switch {
		case err == nil && settled, err != nil && time.Now().After(deadline):
			return err
		case err == nil:
			pause = settleFor
		}
		if settled = err == nil; !feed.Sleep(ctx, pause) {
			return ctx.Err()
		}
	}
}

func (a *Applier) inForce(ctx context.Context, policies []plan.Awaited) error {
	snapshot, err := a.Fresh(ctx, state.Verdict)
	if err != nil {
		return err
	}
	for _, awaited := range policies {
		if reason := state.NotInForce(snapshot, awaited, a.Env.Client.Clock.Now()); reason != "" {
			return fmt.Errorf("%s is not in force: %s", awaited.Policy, reason)
		}
	}
	return nil
}
