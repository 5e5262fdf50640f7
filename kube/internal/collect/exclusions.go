package collect

import (
	"reflect"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/policy"
)

func collectExclusions(env *feed.Env) part {
	namespaces := feed.NewGroup(env, admission.DecodeNamespace, nil)
	configs := feed.NewGroup(env, admission.DecodeConfig, nil)
	type inputs struct {
		Configurations          []*admission.Configuration
		Policies                []*policy.Policy
		Version                 string
		WebhooksLive, FiltersOK bool
	}
	var last inputs
	var exclusions []admission.Exclusion
	return func(r *round) {
		changed := gather(r, state.Namespaces, namespaces, feed.Spec{Resource: api.Namespaces, Fallback: r.scope.Home})
		var specs []feed.Spec
		if r.Install.Namespace != "" {
			name := "kyverno"
			if controller := r.Install.Controller(admission.Admission); controller != nil {
				name = controller.ConfigMap
			}
			specs = append(specs, feed.Spec{Resource: api.ConfigMaps, Namespace: r.Install.Namespace, Fields: "metadata.name=" + name})
		}
		changed = append(changed, gather(r, state.Config, configs, specs...)...)
		if found := configs.All(); len(found) > 0 {
			r.Config = found[0]
		} else {
			// Only the Deployment knows the ConfigMap's name for sure.
			r.inherit(state.Config, state.Controllers)
		}
		current := inputs{
			Configurations: r.Configurations,
			Policies:       r.Policies,
			Version:        r.Version(),
			WebhooksLive:   state.Known(r.Snapshot, state.Webhooks),
			FiltersOK:      state.Known(r.Snapshot, state.Config),
		}
		if len(changed) > 0 || !reflect.DeepEqual(current, last) {
			last, exclusions = current, nil
			for _, ns := range namespaces.All() {
				exclusion := state.Gates(r.Snapshot).Exclusion(ns, r.Policies, current.Version)
				// A skipped namespace is skipped whatever the ConfigMap says.
				if !current.WebhooksLive || !current.FiltersOK && exclusion.Status != admission.Skipped {
					exclusion.Status = admission.Unknown
					exclusion.Reasons = []string{"the webhooks or Kyverno's ConfigMap cannot be read"}
					exclusion.Drift = ""
				}
				exclusions = append(exclusions, exclusion)
			}
		}
		r.Exclusions = exclusions
	}
}
