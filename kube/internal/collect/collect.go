// Package collect turns sources into snapshots, and makes the few reads that are asked for on demand.
package collect

import (
	"time"

	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/forecast"
	"github.com/kytop/kytop/kube/internal/journal"
	"github.com/kytop/kytop/kube/internal/state"
)

// Scope says where to read.
type Scope struct {
	Cluster state.Cluster
	// Home is the namespace that is read when all are forbidden. Only narrows reports and TTLs to one namespace.
	Home, Only       string
	KyvernoNamespace string
	Probing          state.Probing
	Measuring        state.Measuring
	// Labels, if set, says whether the labels of workloads are wanted now.
	Labels func() bool
	// CountsOnly keeps of reports only their sums. It is for reading once.
	CountsOnly bool
}

// Collector makes a session's snapshots, one at a time.
type Collector struct {
	env     *feed.Env
	scope   Scope
	parts   []part
	routing *state.Routing
}

// New starts no source until a snapshot wants it.
func New(env *feed.Env, scope Scope, prober *Prober, history *journal.Journal) *Collector {
	creates := newFailedCreates(env)
	return &Collector{env: env, scope: scope, parts: []part{
		collectCatalog(env),
		collectWebhooks(env),
		collectInstall(env),
		collectPolicies(env),
		collectExclusions(env),
		collectReports(env),
		collectLabels(env),
		collectTTLs(env),
		collectExceptions(env),
		creates.collect,
		collectProof(env, prober),
		collectDenials(env, creates),
		collectCleaners(env),
		collectRoles(env),
		collectDefinitions(env),
		collectBacklogs(env),
		collectAnnotated(env),
		collectRewrites(env),
		collectAgents(env),
		collectInstallations(env),
		collectBackground(env),
		collectContextEntries(env),
		collectFrozenPods(env),
		collectUngenerated(env),
		collectGrants(env),
		collectDocuments(env),
		collectNextRuns(env),
		collectHistory(env, history),
		collectTraffic(env),
	}}
}

// Snapshot makes the sources follow the feeds, and returns what they hold now. It never waits for the server.
func (c *Collector) Snapshot(feeds state.Feed, now time.Time) *state.Snapshot {
	snapshot := state.New(c.scope.Cluster)
	r := &round{Snapshot: snapshot, Basis: state.BasisOf(snapshot), scope: c.scope, wanted: Implied(feeds), now: now}
	r.Whole = c.scope.Only == ""
	var down error
	r.Heard, down = c.env.Link.State()
	if down != nil {
		r.Offline = down.Error()
	}
	answered := c.env.Quiet(func() {
		for _, collect := range c.parts {
			collect(r)
		}
	})
	discovered := r.Catalog != nil || r.CatalogErr != nil
	r.Settled = answered && discovered && !r.Heard.IsZero() && !r.Loading(r.wanted) && !state.LoadingSource(snapshot, state.WorkloadLabels)
	c.routing = state.Seal(snapshot, c.routing)
	return snapshot
}

// Implied adds the feeds that others are found through.
func Implied(wanted state.Feed) state.Feed {
	if wanted&state.Verdict == state.Verdict {
		wanted |= state.Proof
	}
	if wanted&state.ImpactFeeds == state.ImpactFeeds {
		wanted |= state.Exceptions
	}
	if wanted&state.Candidates != 0 {
		wanted |= forecast.Feeds
	}
	// A policy can refuse a delete.
	if wanted&(state.TTLs|state.Cleaners) != 0 {
		wanted |= state.Policies | state.Exceptions | state.Exclusions
	}
	if wanted&state.UpdateRequests != 0 {
		wanted |= state.Policies
	}
	if wanted&(state.Cleaners|state.UpdateRequests|state.Backlogs) != 0 {
		wanted |= state.Config
	}
	if wanted&state.Proof != 0 {
		wanted |= state.DryRunFeeds | state.Config
	}
	// What a policy does depends on the release.
	if wanted&state.Policies != 0 {
		wanted |= state.Controllers
	}
	if wanted&(state.TTLs|state.Cleaners|state.Exceptions|state.Reports|state.Leftovers|state.Proof) != 0 {
		wanted |= state.Controllers | state.Backends
	}
	// Leases tell whether a controller works, and in a rollout its Pods tell which flags are in force.
	if wanted&(state.Controllers|state.Pods|state.Metrics|state.Config|state.Traffic) != 0 {
		wanted |= state.Controllers | state.Pods
	}
	if wanted&(state.Controllers|state.Backends|state.Namespaces) != 0 {
		wanted |= state.Webhooks
	}
	return wanted
}
