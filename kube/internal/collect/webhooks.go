package collect

import (
	"cmp"
	"slices"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/state"
)

// resourceConfigurationsFirst puts the webhooks that can lock a cluster at the top.
func resourceConfigurationsFirst(a, b *admission.Configuration) int {
	switch {
	case a.ForResources() && b.ForResources():
		return cmp.Compare(b.Name, a.Name)
	case a.ForResources():
		return -1
	case b.ForResources():
		return 1
	}
	return cmp.Compare(a.Name, b.Name)
}

func collectWebhooks(env *feed.Env) part {
	configurations := feed.NewGroup(env, admission.DecodeConfiguration, resourceConfigurationsFirst)
	services := feed.NewGroup(env, admission.DecodeService, nil)
	endpoints := feed.NewGroup(env, admission.DecodeEndpoints, nil)
	return func(r *round) {
		gather(r, state.Webhooks, configurations, feed.Spec{Resource: api.ValidatingConfigurations, Renew: feed.Heartbeat},
			feed.Spec{Resource: api.MutatingConfigurations})
		r.Configurations = configurations.All()
		var serviceSpecs, endpointSpecs []feed.Spec
		for _, configuration := range r.Configurations {
			for _, hook := range configuration.Webhooks {
				r.Webhooks = append(r.Webhooks, hook)
				if namespace := hook.Service.Namespace; namespace != "" {
					r.KyvernoNamespaces = append(r.KyvernoNamespaces, namespace)
					serviceSpecs = append(serviceSpecs, feed.Spec{Resource: api.Services, Namespace: namespace})
					endpointSpecs = append(endpointSpecs, feed.Spec{Resource: api.EndpointSlices, Namespace: namespace})
				}
			}
		}
		gather(r, state.Backends, services, serviceSpecs...)
		gather(r, state.Backends, endpoints, endpointSpecs...)
		for i, hook := range r.Webhooks {
			live := func(statuses []feed.Status) bool {
				return r.Offline == "" && slices.ContainsFunc(statuses, func(status feed.Status) bool {
					return status.Namespace == hook.Service.Namespace && status.State == feed.Live
				})
			}
			if hook.Service.Name != "" {
				r.Webhooks[i].Backend = admission.BackendOf(hook.Service, services.All(), live(services.Statuses()), endpoints.All(),
					live(endpoints.Statuses()))
			}
		}
	}
}
