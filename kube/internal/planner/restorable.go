package planner

import (
	"context"
	"fmt"
	"strings"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
)

// unsafeToRestore refuses to bring back a fail-closed webhook that would lock the cluster again.
func (pl *Planner) unsafeToRestore(ctx context.Context, removed plan.Step) error {
	if !strings.HasSuffix(removed.Object.Kind, "WebhookConfiguration") {
		return nil
	}
	configuration, err := admission.DecodeConfiguration(removed.Object, removed.Manifest)
	if configuration == nil {
		return err
	}
	remaining, err := pl.Fresh(ctx, state.Proof)
	if err != nil {
		return err
	}
	for _, hook := range configuration.Webhooks {
		if !hook.FailsClosed {
			continue
		}
		if hook.Service.Name != "" {
			services, servicesErr := api.ListAll(ctx, pl.Env.Client, api.Services.In(hook.Service.Namespace, ""), admission.DecodeService)
			endpoints, endpointsErr := api.ListAll(ctx, pl.Env.Client, api.EndpointSlices.In(hook.Service.Namespace, ""),
				admission.DecodeEndpoints)
			hook.Backend = admission.BackendOf(hook.Service, services, servicesErr == nil, endpoints, endpointsErr == nil)
		}
		if probe := state.LatestProbe(remaining); probe.Outcome == state.ProbeFailed && hook.FailsWith(*probe.Failed) {
			hook.CallError = probe.Failed.CallError
		}
		if broken := hook.Broken(pl.now()); broken != "" {
			return fmt.Errorf("webhook %s fails closed and still has no backend (%s), so it would block writes again", hook.Name, broken)
		}
		if hook.Backend == admission.BackendUnknown {
			return fmt.Errorf("webhook %s fails closed, and its backend cannot be read", hook.Name)
		}
	}
	return nil
}
