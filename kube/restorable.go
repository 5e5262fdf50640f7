package kube

import (
	"context"
	"fmt"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
)

// unsafeToRestore refuses to bring back a fail-closed webhook that would lock the cluster again.
func (s *Session) unsafeToRestore(ctx context.Context, removed plan.Step) error {
	configuration, err := admission.DecodeConfiguration(removed.Object, removed.Manifest)
	if configuration == nil {
		return err
	}
	remaining, err := s.fresh(ctx, state.Proof)
	if err != nil {
		return err
	}
	for _, hook := range configuration.Webhooks {
		if !hook.FailsClosed {
			continue
		}
		if hook.Service.Name != "" {
			services, servicesErr := api.ListAll(ctx, s.client, api.Services.In(hook.Service.Namespace, ""), admission.DecodeService)
			endpoints, endpointsErr := api.ListAll(ctx, s.client, api.EndpointSlices.In(hook.Service.Namespace, ""), admission.DecodeEndpoints)
			hook.Backend = admission.BackendOf(hook.Service, services, servicesErr == nil, endpoints, endpointsErr == nil)
		}
		if probe := state.BasisOf(remaining).Probe; probe.Outcome == state.ProbeFailed && hook.FailsWith(*probe.Failed) {
			hook.CallError = probe.Failed.CallError
		}
		if broken := hook.Broken(s.Now()); broken != "" {
			return fmt.Errorf("webhook %s fails closed and still has no backend (%s), so it would block writes again", hook.Name, broken)
		}
		if hook.Backend == admission.BackendUnknown {
			return fmt.Errorf("webhook %s fails closed, and its backend cannot be read", hook.Name)
		}
	}
	return nil
}
