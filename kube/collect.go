package kube

import (
	"time"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/state"
)

const (
	// Snapshots come quickly while the verdict's sources find one another, and a few times a second after.
	startPause, usualPause = 25 * time.Millisecond, 300 * time.Millisecond
	// idleRound lets aged answers be asked again while nothing changes.
	idleRound = 5 * time.Second
)

// round is the making of one snapshot.
type round struct {
	*state.Snapshot
	*state.Basis
	options Options
	wanted  state.Feed
	now     time.Time
	// rolesChanged makes the access reviews be asked again at once.
	rolesChanged bool
}

// A collector starts the sources it needs, given what earlier collectors found, and adds its part to the snapshot.
type collector func(r *round)

func (s *Session) collectors() []collector {
	return []collector{
		collectCatalog(s.env),
		collectWebhooks(s.env),
		collectInstall(s.env),
		collectPolicies(s.env),
		collectExclusions(s.env),
		collectReports(s.env),
		collectTTLs(s.env),
		collectExceptions(s.env),
		collectFailures(s.env),
		collectProof(s.env, s.prober),
		collectDenials(s.env),
		collectCleaners(s.env),
		collectRoles(s.env),
		collectDefinitions(s.env),
		collectBacklogs(s.env),
		collectAnnotated(s.env),
		collectRewrites(s.env),
		collectAgents(s.env),
		collectInstallations(s.env),
		collectGrants(s.env),
		collectHistory(s.env, s.journal),
		collectReverts(&s.applied),
	}
}

// implied adds the feeds that others are found through.
func implied(wanted state.Feed) state.Feed {
	if wanted&state.Verdict == state.Verdict {
		wanted |= state.Proof
	}
	if wanted&state.ImpactFeeds == state.ImpactFeeds {
		wanted |= state.Exceptions
	}
	if wanted&state.Cleaners != 0 {
		wanted |= state.Config
	}
	if wanted&state.Proof != 0 {
		wanted |= state.Namespaces
	}
	if wanted&(state.TTLs|state.Cleaners|state.Exceptions|state.Reports|state.Leftovers|state.Proof) != 0 {
		wanted |= state.Controllers | state.Backends
	}
	// Leases tell whether a controller works, and in a rollout its Pods tell which flags are in force.
	if wanted&(state.Controllers|state.Pods|state.Metrics|state.Config) != 0 {
		wanted |= state.Controllers | state.Pods
	}
	if wanted&(state.Controllers|state.Backends|state.Namespaces) != 0 {
		wanted |= state.Webhooks
	}
	return wanted
}

func (s *Session) collect() {
	collectors := s.collectors()
	for {
		began := time.Now()
		snapshot := state.New(s.cluster)
		r := &round{Snapshot: snapshot, Basis: state.BasisOf(snapshot), options: s.options, wanted: implied(state.Feed(s.feeds.Load())), now: s.Now()}
		r.Whole = s.options.Only == ""
		heard, down := s.env.Link.State()
		if r.Heard = heard; down != nil {
			r.Offline = down.Error()
		}
		answered := s.env.Quiet(func() {
			for _, collect := range collectors {
				collect(r)
			}
		})
		r.Settled = answered && !heard.IsZero() && !r.Loading(r.wanted) && (r.Catalog != nil || r.CatalogErr != nil)
		s.latest.Store(r.Snapshot)
		feed.Signal(s.updates)

		pause := usualPause
		if s.options.Once || r.Loading(r.wanted&state.Verdict) {
			pause = startPause
		}
		if s.options.Once && r.Settled || !feed.Sleep(s.env.Context(), max(pause, 3*time.Since(began))) {
			return
		}
		select {
		case <-s.env.Changed:
		case <-time.After(idleRound):
		case <-s.env.Context().Done():
			return
		}
	}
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
