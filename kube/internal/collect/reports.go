package collect

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/report"
)

const (
	trendEvery  = 10 * time.Second
	trendPoints = 180
	// Each new index is counted and grouped again, which while many reports load would slow the loading.
	manyFaults, indexEvery = 5000, time.Second
)

func collectReports(env *feed.Env) part {
	reports := feed.NewGroup(env, new(report.Decoder).Decode, nil)
	owners := feed.NewGroup(env, report.DecodeOwner, nil)
	counting := newCounting(env)
	var (
		indexer          report.Indexer
		rules            report.RuleNames
		dirty            = map[string]bool{}
		trend            []int
		stuck            stuckWorkloads
		sampled, indexed time.Time
	)
	return func(r *round) {
		scope := feed.Spec{Namespace: r.scope.Only, Fallback: r.scope.Home}
		specs := slices.Concat(
			r.served(state.Reports, scope, "wgpolicyk8s.io", "policyreports", "clusterpolicyreports"),
			r.served(state.Reports, scope, "openreports.io", "reports", "clusterreports"))
		// A user who may not read the webhooks needs another heartbeat.
		if len(specs) > 0 {
			specs[0].Renew = feed.Heartbeat
		}
		if r.scope.CountsOnly && counting.gather(r, specs) {
			return
		}
		changed := gather(r, state.Reports, reports, specs...)
		specs = nil
		for _, resource := range []api.Resource{api.Pods, api.Jobs, api.ReplicaSets} {
			// Only a ReplicaSet's replica count is outside its metadata.
			scope.Resource, scope.MetadataOnly = resource, resource.Kind != "ReplicaSet"
			specs = append(specs, scope)
		}
		relinked := gather(r, state.Owners, owners, specs...)
		stuck = stuck.after(relinked, owners)
		r.Stuck, changed = stuck, append(changed, relinked...)
		if names := ruleNames(r.Snapshot); !maps.EqualFunc(names, rules, slices.Equal) {
			rules, changed = names, append(changed, indexer.Namespaces()...)
		}
		for _, namespace := range changed {
			dirty[namespace] = true
		}
		loading := r.Loading(r.wanted & (state.Reports | state.Owners | state.Policies))
		if env.Once && loading {
			return
		}
		if !r.Loading(state.Reports) || len(indexer.Index().Faults) < manyFaults || time.Since(indexed) >= indexEvery {
			for namespace := range dirty {
				indexer.Update(namespace, reports.In(namespace), owners.In(namespace), rules)
			}
			clear(dirty)
			indexed = time.Now()
		}
		r.Reports = indexer.Index()
		if !env.Once && !loading && r.Served(state.Reports) && len(r.Problems(state.Reports, r.Confined())) == 0 {
			indexer.MarkStart()
			if r.now.Sub(sampled) >= trendEvery {
				sampled, trend = r.now, lists.AppendKeeping(trend, countFaults(r.Snapshot), trendPoints)
			}
		}
		r.Trend = trend
	}
}

// countFaults leaves out those of shadows, which only repeat their originals'.
func countFaults(s *state.Snapshot) int {
	shadows := state.Shadows(s)
	if len(shadows) == 0 {
		return len(s.Reports.Faults)
	}
	return len(lists.Without(s.Reports.Faults, func(f *report.Finding) bool { return shadows[report.PolicyKey{Source: f.Source, Policy: f.Policy}] }))
}

// counting reads reports once, and keeps only their sums.
type counting struct {
	counter report.Counter
	sources *feed.Group[struct{}]
	// revisions are the ReplicaSets, which are read first, as the old ones among them do not count.
	revisions *feed.Group[report.Owner]
	changed   []string
	index     *report.Index
	inexact   bool
}

func newCounting(env *feed.Env) *counting {
	c := &counting{revisions: feed.NewGroup(env, report.DecodeOwner, nil)}
	c.sources = feed.NewGroup(env, func(kind plan.Ref, raw []byte) (*struct{}, error) { return nil, c.counter.Add(kind, raw) }, nil)
	return c
}

// gather reports false if sums would count some results twice, so that the reports have to be read whole after all.
func (c *counting) gather(r *round, specs []feed.Spec) bool {
	if c.inexact {
		return false
	}
	if c.counter.Owners == nil && r.wanted&state.Reports != 0 && !c.readRevisions(r) {
		return true
	}
	gather(r, state.Reports, c.sources, specs...)
	if c.index == nil && !r.Loading(state.Reports) {
		var exact bool
		if c.index, exact = c.counter.Index(); !exact {
			c.inexact = true
			return false
		}
	}
	r.Reports = cmp.Or(c.index, r.Reports)
	return true
}

// readRevisions reports whether that is done. Where they cannot be read, every result counts, as it does in the dashboard.
func (c *counting) readRevisions(r *round) bool {
	c.revisions.Want(feed.Spec{Resource: api.ReplicaSets, Namespace: r.scope.Only, Fallback: r.scope.Home})
	c.changed = append(c.changed, c.revisions.Sync()...)
	if status := lists.First(c.revisions.Statuses()); status.State == feed.Loading {
		r.note(state.Reports, status)
		return false
	}
	c.counter.Owners = map[string][]*report.Owner{}
	for _, namespace := range c.changed {
		c.counter.Owners[namespace] = c.revisions.In(namespace)
	}
	return true
}

func ruleNames(s *state.Snapshot) report.RuleNames {
	names := report.RuleNames{}
	for _, p := range s.Policies {
		if p.Legacy() {
			for _, rule := range p.Rules {
				names[p.Key()] = append(names[p.Key()], rule.Name)
			}
		}
	}
	return names
}
