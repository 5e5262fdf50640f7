package state

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/latency"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/policy"
)

// Strain is a cost that is worth a warning.
type Strain struct {
	Cost
	// Window is the time that it was measured over. At zero it is the count since the process started.
	Window time.Duration
	// Policies are those that cause it, or that it disarms.
	Policies []*policy.Policy
}

// judged takes each cost from the latest window if that has it, so that a mended fault clears. An idle window proves nothing,
// so the rest are taken from the counts since the start.
func judged(recent, lifetime []Cost, window time.Duration) []Strain {
	var strains []Strain
	for _, cost := range recent {
		strains = append(strains, Strain{Cost: cost, Window: window})
	}
	for _, cost := range lifetime {
		if !slices.ContainsFunc(recent, func(other Cost) bool { return byName(cost, other) == 0 }) {
			strains = append(strains, Strain{Cost: cost})
		}
	}
	return strains
}

// nearsTimeout is true from half the timeout on, since the buckets there are too wide to say more.
func (c Cost) nearsTimeout() bool {
	return c.P99 != nil && c.Timeout > 0 && c.P99.Seconds > c.Timeout.Seconds()/2
}

// SlowPolicies lists the installed policies whose own p99 nears the timeout of their webhook.
func SlowPolicies(s *Snapshot) []Strain {
	replicas := s.basis.Metering.Replicas
	all := judged(s.PolicyCosts(), s.policyCosts(replicas.Lifetime), replicas.Recent.Length())
	return lists.Filter(all, func(strain Strain) bool { return strain.nearsTimeout() })
}

// SlowWebhooks lists the webhooks whose p99, as the API server measures it, nears their timeout.
// Their policies come slowest first.
func SlowWebhooks(s *Snapshot) []Strain {
	return lists.Filter(s.webhookStrains(), func(strain Strain) bool { return strain.nearsTimeout() })
}

// SlowReviews is Kyverno's own p99 if it nears the timeout, with the installed policies, slowest first.
func SlowReviews(s *Snapshot) (strain Strain, slow bool) {
	replicas := s.basis.Metering.Replicas
	counts := replicas.Recent.Counts
	if strain.Window = replicas.Recent.Length(); counts.Total().Count == 0 {
		counts, strain.Window = replicas.Lifetime, 0
	}
	strain.Cost = costOf(counts.Total())
	strain.Timeout = shortestTimeout(s.resourceWebhooks())
	strain.Policies = s.slowestFirst(s.Policies)
	return strain, strain.nearsTimeout()
}

// FailingOpen lists the webhooks past which the API server has let requests go, with the policies that were then not applied.
func FailingOpen(s *Snapshot) []Strain {
	return lists.Filter(s.webhookStrains(), func(strain Strain) bool { return strain.FailedOpen > 0 && len(strain.Policies) > 0 })
}

func (s *Snapshot) webhookStrains() []Strain {
	servers := s.basis.Metering.Servers
	strains := judged(s.webhookCosts(servers.Recent.Counts), s.webhookCosts(servers.Latest), servers.Recent.Length())
	for i, strain := range strains {
		if strain.FailedOpen == 0 && !strain.nearsTimeout() {
			continue
		}
		strains[i].Policies = s.slowestFirst(lists.Filter(s.Policies, func(p *policy.Policy) bool {
			return slices.ContainsFunc(s.carriersOf(p), func(hook admission.Webhook) bool { return hook.Name == strain.Name })
		}))
	}
	return strains
}

func (s *Snapshot) slowestFirst(policies []*policy.Policy) []*policy.Policy {
	replicas := s.basis.Metering.Replicas
	means := map[*policy.Policy]float64{}
	for _, strain := range judged(s.PolicyCosts(), s.policyCosts(replicas.Lifetime), 0) {
		if strain.Mean != nil {
			means[strain.Policy] = *strain.Mean
		}
	}
	return slices.SortedStableFunc(slices.Values(policies), func(a, b *policy.Policy) int { return cmp.Compare(means[b], means[a]) })
}

// Draw is the part of the load that only wildcard rules ask for.
type Draw struct {
	Calls, Of int64
	// Kinds come busiest first.
	Kinds    []string
	Policies []*policy.Policy
	Window   time.Duration
}

// enoughCalls is how many it takes to speak of most of them.
const enoughCalls = 100

// WildcardDraw reports whether most calls are for kinds that no policy names, while some policy takes every kind.
func WildcardDraw(s *Snapshot) (draw Draw, most bool) {
	replicas := s.basis.Metering.Replicas
	counts := replicas.Recent.Counts
	if draw.Window = replicas.Recent.Length(); counts.Total().Count < enoughCalls {
		counts, draw.Window = replicas.Lifetime, 0
	}
	draw.Of = counts.Total().Count
	draw.Policies = lists.Filter(s.Policies, func(p *policy.Policy) bool {
		return slices.ContainsFunc(p.Targets(), match.Target.Wild) && len(s.carriersOf(p)) > 0
	})
	if len(draw.Policies) == 0 || draw.Of < enoughCalls || counts.Hidden&latency.HidesKinds != 0 {
		return draw, false
	}
	named := s.namedKinds()
	busiest := func(a, b string) int {
		return cmp.Or(cmp.Compare(counts.Kinds[b].Count, counts.Kinds[a].Count), cmp.Compare(a, b))
	}
	for _, kind := range slices.SortedFunc(maps.Keys(counts.Kinds), busiest) {
		if !named[kind] {
			draw.Kinds, draw.Calls = append(draw.Kinds, kind), draw.Calls+counts.Kinds[kind].Count
		}
	}
	return draw, 2*draw.Calls > draw.Of
}

// namedKinds are those that Kyverno would be sent without any wildcard: what policies name, their Pod controllers, and its own.
func (s *Snapshot) namedKinds() map[string]bool {
	named := map[string]bool{}
	for _, p := range s.Policies {
		named[p.Kind] = true
		for _, resource := range TypesOf(s, p.Targets()) {
			named[resource.Kind] = true
		}
	}
	if named["Pod"] {
		for _, kind := range []string{"DaemonSet", "Deployment", "ReplicaSet", "ReplicationController", "StatefulSet", "Job", "CronJob"} {
			named[kind] = true
		}
	}
	named["PolicyException"] = true
	return named
}
