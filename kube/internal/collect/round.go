package collect

import (
	"time"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/state"
)

// round is the making of one snapshot.
type round struct {
	*state.Snapshot
	*state.Basis
	scope  Scope
	wanted state.Feed
	now    time.Time
	// rolesChanged makes the access reviews be asked again at once.
	rolesChanged bool
}

// gather makes a group follow the specs, if its feed is wanted, and returns the namespaces that changed.
func gather[T any](r *round, of state.Feed, group *feed.Group[T], specs ...feed.Spec) []string {
	if r.wanted&of == 0 {
		group.Want()
		return group.Sync()
	}
	group.Want(specs...)
	changed := group.Sync()
	r.note(of, group.Statuses()...)
	return changed
}

func (r *round) note(of state.Feed, statuses ...feed.Status) {
	if r.wanted&of != 0 {
		r.Sources[of] = append(r.Sources[of], statuses...)
	}
}

// inherit gives a feed the faults of the one it is found through.
func (r *round) inherit(of, from state.Feed) {
	r.note(of, lists.Without(r.Sources[from], func(status feed.Status) bool { return status.State == feed.Live })...)
}

// served makes a spec for each of a group's resources that the cluster has, and notes why it cannot tell.
func (r *round) served(of state.Feed, template feed.Spec, group string, resources ...string) []feed.Spec {
	var specs []feed.Spec
	for _, name := range resources {
		status := feed.Status{Resource: api.Builtin(group+"/", "", name, true), State: feed.NotInstalled}
		resource, found := r.Catalog.Find(group, name)
		switch {
		case found:
			template.Resource = resource
			specs = append(specs, template)
			continue
		case r.Catalog == nil:
			status = r.catalogStatus()
		case r.Catalog.Unavailable[group] != "":
			status.State, status.Reason = feed.Failed, r.Catalog.Unavailable[group]
		}
		r.note(of, status)
	}
	return specs
}

func (r *round) catalogStatus() feed.Status {
	if r.CatalogErr != nil {
		return feed.Status{State: feed.Failed, Reason: "discovery failed: " + r.CatalogErr.Error()}
	}
	return feed.Status{State: feed.Loading}
}

// A part starts the sources it needs, given what earlier parts found, and adds to the snapshot.
type part func(r *round)

func (r *round) wants(source state.Source) bool { return r.wanted&source.With != 0 }

// noteSource is note for a source that has no bit.
func (r *round) noteSource(source state.Source, statuses ...feed.Status) {
	r.Others[source] = append(r.Others[source], statuses...)
}
