package collect

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

// decodeLabelled checks the label again, as an aggregated API may ignore the selector.
func decodeLabelled(kind plan.Ref, raw []byte) (*ttl.Object, error) {
	object, err := ttl.Decode(kind, raw)
	if err != nil || !object.Labelled {
		return nil, err
	}
	return object, nil
}

func soonestFirst(a, b *ttl.Object) int {
	switch {
	case a.Valid == b.Valid:
		return a.Deadline.Compare(b.Deadline)
	case a.Valid:
		return -1
	}
	return 1
}

func collectTTLs(env *feed.Env) part {
	objects := feed.NewGroup(env, decodeLabelled, soonestFirst)
	var (
		catalog            *api.Catalog
		specs              []feed.Spec
		sorted             []*ttl.Object
		ignoredPropagation bool
	)
	return func(r *round) {
		if r.Catalog == nil {
			r.note(state.TTLs, r.catalogStatus())
			return
		}
		if r.Catalog != catalog {
			catalog, specs = r.Catalog, nil
			for _, resource := range catalog.Sweepable() {
				spec := feed.Spec{Resource: resource, Labels: ttl.Label, MetadataOnly: true, Fallback: r.scope.Home, Sweep: true}
				// Hundreds of custom types renew their watches seldom, to spare the server.
				if strings.Contains(resource.Group(), ".") && !strings.HasSuffix(resource.Group(), ".k8s.io") {
					spec.Renew = 5 * time.Minute
				}
				if resource.Namespaced {
					spec.Namespace = r.scope.Only
				}
				if r.scope.Only == "" || resource.Namespaced || resource.IsNamespace() {
					specs = append(specs, spec)
				}
			}
		}
		ignores := state.ReleaseOf(r.Snapshot, admission.Cleanup).Does(release.IgnoresPropagation)
		if len(gather(r, state.TTLs, objects, specs...)) > 0 || ignores != ignoredPropagation {
			sorted, ignoredPropagation = distinct(objects.All()), ignores
			if ignores {
				sorted = lists.Map(sorted, withPropagationIgnored)
			}
		}
		r.TTLs = sorted
		for _, group := range slices.Sorted(maps.Keys(catalog.Unavailable)) {
			if resource := api.Builtin(group+"/", "", "*", true); !strings.HasSuffix(group, "metrics.k8s.io") &&
				!api.Uncountable(resource.Ref) {
				r.note(state.TTLs, feed.Status{Resource: resource, State: feed.Failed, Reason: catalog.Unavailable[group]})
			}
		}
	}
}

// distinct keeps one record of each object, since two API groups can serve the same one.
func distinct(objects []*ttl.Object) []*ttl.Object {
	seen := make(map[string]bool, len(objects))
	kept := make([]*ttl.Object, 0, len(objects))
	for _, object := range objects {
		if object.UID == "" || !seen[object.UID] {
			kept = append(kept, object)
		}
		seen[object.UID] = true
	}
	return kept
}

// withPropagationIgnored is an object as a release sees it that does not read the annotation.
func withPropagationIgnored(object *ttl.Object) *ttl.Object {
	if object.Propagation != "" {
		object = new(*object)
		object.PropagationIgnored = true
	}
	return object
}
