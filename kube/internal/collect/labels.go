package collect

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/report"
)

type workloadLabels struct {
	key    state.ObjectKey
	labels map[string]string
}

// decodeWorkloadLabels gives nil for an object that has no labels, or that is only a part of a workload.
func decodeWorkloadLabels(kind plan.Ref, raw []byte) (*workloadLabels, error) {
	var wire struct {
		Metadata struct {
			Name      string            `json:"name"`
			Namespace string            `json:"namespace"`
			Labels    map[string]string `json:"labels"`
		} `json:"metadata"`
	}
	if err := json.Unmarshal(raw, &wire); err != nil || len(wire.Metadata.Labels) == 0 {
		return nil, err
	}
	if kind.Kind == api.Pods.Kind {
		if owner, _ := report.DecodeOwner(kind, raw); owner != nil {
			return nil, nil
		}
	}
	kind.Namespace, kind.Name = wire.Metadata.Namespace, wire.Metadata.Name
	return &workloadLabels{key: state.KeyOf(&kind), labels: wire.Metadata.Labels}, nil
}

func collectLabels(env *feed.Env) part {
	objects := feed.NewGroup(env, decodeWorkloadLabels, nil)
	var (
		labels     *state.Labels
		index      *report.Index
		types      []api.Resource
		namespaces []admission.Exclusion
	)
	return func(r *round) {
		if !r.wants(state.WorkloadLabels) || r.scope.Labels == nil || !r.scope.Labels() {
			objects.Want()
			objects.Sync()
			labels, index, types = nil, nil, nil
			return
		}
		if r.Reports != index {
			index, types = r.Reports, withWorkloadTypes(types, r.Catalog, r.Reports)
		}
		var specs []feed.Spec
		for _, resource := range types {
			specs = append(specs, feed.Spec{Resource: resource, Namespace: r.scope.Only, Fallback: r.scope.Home, MetadataOnly: true})
		}
		objects.Want(specs...)
		changed := objects.Sync()
		r.noteSource(state.WorkloadLabels, objects.Statuses()...)
		sameNamespace := func(a, b admission.Exclusion) bool { return a.Namespace == b.Namespace }
		if labels == nil || len(changed) > 0 || !slices.EqualFunc(namespaces, r.Exclusions, sameNamespace) {
			labels, namespaces = renewedLabels(labels, changed, objects, r.Exclusions), r.Exclusions
		}
		r.Labels = labels
	}
}

// withWorkloadTypes adds those that have a result or are at fault. It drops none, which would only have it listed again later.
func withWorkloadTypes(types []api.Resource, catalog *api.Catalog, index *report.Index) []api.Resource {
	kinds := map[string]bool{}
	maps.Copy(kinds, index.Kinds)
	for _, fault := range index.Faults {
		if !index.Kinds[fault.Workload.Kind] {
			kinds[fault.Workload.APIVersion+"/"+fault.Workload.Kind] = true
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		for _, resource := range catalog.Selected([]match.Target{{Kind: kind}}) {
			isKnown := slices.ContainsFunc(types, func(known api.Resource) bool { return known.Ref == resource.Ref })
			if !isKnown && !resource.IsNamespace() && !api.Uncountable(resource.Ref) {
				types = append(types, resource)
			}
		}
	}
	return types
}

func renewedLabels(old *state.Labels, changed []string, objects *feed.Group[workloadLabels], namespaces []admission.Exclusion) *state.Labels {
	next := &state.Labels{Workloads: map[string]map[state.ObjectKey]map[string]string{}, Namespaces: map[string]map[string]string{}}
	if old != nil {
		maps.Copy(next.Workloads, old.Workloads)
	}
	for _, namespace := range changed {
		next.Workloads[namespace] = map[state.ObjectKey]map[string]string{}
		for _, each := range objects.In(namespace) {
			next.Workloads[namespace][each.key] = each.labels
		}
	}
	for _, each := range namespaces {
		next.Namespaces[each.Namespace.Name] = each.Namespace.Labels
	}
	return next
}
