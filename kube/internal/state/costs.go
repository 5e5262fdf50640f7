package state

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/latency"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/policy"
)

// Cost is the share of the traffic that one policy, sender, replica or webhook has. What does not apply or is not known is nil.
type Cost struct {
	// Kind, Namespace and Name say whose it is. A sender has no name, and a replica or a webhook has only that.
	Kind, Namespace, Name string
	// Policy is nil for one that has been deleted since.
	Policy *policy.Policy
	Pod    *admission.Pod
	// Shared says which policies are counted together in this one, or is empty.
	Shared string
	// Count is of calls, or of a policy's evaluations. For the old kinds each rule is an evaluation.
	Count int64
	// Refused is the denials, or a policy's fail results. Errors is its error results, or the calls that failed closed.
	Refused, Errors *int64
	// Seconds is the time of all of them together.
	Seconds, Mean *float64
	P50, P99      *latency.Quantile
	// Timeout is that of the webhook, or the shortest of those that carry the policy. It is zero if there is none.
	Timeout time.Duration
	// FailedOpen and the timeouts are a webhook's. The API server's buckets do not always tell a timeout from another failure.
	FailedOpen, LeastTimeouts, MostTimeouts int64
}

func costOf(tally latency.Tally) Cost {
	cost := Cost{
		Count: tally.Count, Refused: &tally.Refused, Errors: &tally.Errors, FailedOpen: tally.FailedOpen,
		Mean: tally.Times.Mean(), P50: tally.Times.Quantile(0.5), P99: tally.Times.Quantile(0.99),
	}
	if cost.Mean != nil {
		cost.Seconds = new(max(tally.Times.Seconds, 0))
	}
	return cost
}

func byName(a, b Cost) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
}

func busiestFirst(a, b Cost) int { return cmp.Or(cmp.Compare(b.Count, a.Count), byName(a, b)) }

func (s *Snapshot) resourceWebhooks() []admission.Webhook {
	return lists.Filter(s.Webhooks, func(hook admission.Webhook) bool { return hook.Configuration.ForResources() })
}

func shortestTimeout(hooks []admission.Webhook) time.Duration {
	if len(hooks) == 0 {
		return 0
	}
	return slices.MinFunc(hooks, func(a, b admission.Webhook) int { return cmp.Compare(a.Timeout, b.Timeout) }).Timeout
}

func (s *Snapshot) carriersOf(p *policy.Policy) []admission.Webhook {
	var hooks []admission.Webhook
	for _, rule := range p.Rules {
		hooks = append(hooks, Gates(s).Carriers(p, rule)...)
	}
	return hooks
}

// PolicyCosts lists the policies that were evaluated in the latest window, by name.
func (s *Snapshot) PolicyCosts() []Cost {
	return s.policyCosts(s.basis.Metering.Replicas.Recent.Counts)
}

func (s *Snapshot) policyCosts(counts latency.Counts) []Cost {
	installed := map[[3]string]*policy.Policy{}
	for _, p := range s.Policies {
		installed[[3]string{p.Kind, p.Namespace, p.Name}] = p
	}
	var costs []Cost
	for named, tally := range counts.Policies {
		cost := costOf(tally)
		cost.Kind, cost.Namespace, cost.Name = named.Kind(), named.Namespace, named.Name
		if counts.Hidden&latency.HidesResults != 0 || named.Name == latency.Overflow {
			cost.Refused, cost.Errors = nil, nil
		}
		cost.Policy = installed[[3]string{cost.Kind, cost.Namespace, cost.Name}]
		switch namesakes := s.countedAs(named); {
		case named.Name == latency.Overflow:
			cost.Shared = "These are several policies: Kyverno " + release.LimitsSeries.String() + "."
		case len(namesakes) == 1:
			cost.Policy = namesakes[0]
			cost.Kind, cost.Namespace = cost.Policy.Kind, cost.Policy.Namespace
		case len(namesakes) > 1:
			cost.Policy = nil
			cost.Shared = fmt.Sprintf("These are %d policies of one name: %s.", len(namesakes), ReleaseOf(s, admission.Admission).Says(release.MetricsLackPolicyNamespace))
		}
		if cost.Policy != nil {
			cost.Timeout = shortestTimeout(s.carriersOf(cost.Policy))
		}
		costs = append(costs, cost)
	}
	slices.SortFunc(costs, byName)
	return costs
}

// countedAs lists the policies that share a series, on a release whose series have no namespace.
func (s *Snapshot) countedAs(named latency.Policy) []*policy.Policy {
	if named.Namespace != "" || !ReleaseOf(s, admission.Admission).May(release.MetricsLackPolicyNamespace) {
		return nil
	}
	return lists.Filter(s.Policies, func(p *policy.Policy) bool { return !p.Legacy() && p.Family() == named.Family && p.Name == named.Name })
}

// SenderCosts lists who sent the calls of the latest window, busiest first. Only whole kinds are timed.
// Hidden names the label that Kyverno drops, if the answer needs it.
func (s *Snapshot) SenderCosts(byKind, byNamespace bool) (costs []Cost, hidden string) {
	counts := s.basis.Metering.Replicas.Recent.Counts
	switch {
	case byKind && counts.Hidden&latency.HidesKinds != 0:
		return nil, "resource_kind"
	case byNamespace && counts.Hidden&latency.HidesNamespaces != 0:
		return nil, "resource_namespace"
	}
	type group struct{ kind, namespace string }
	tallies := map[group]latency.Tally{}
	if byNamespace {
		for sender, calls := range counts.Senders {
			key := group{namespace: sender.Namespace.Value()}
			if byKind {
				key.kind = sender.Kind.Value()
			}
			tallies[key] = latency.Tally{Count: tallies[key].Count + calls.Count, Refused: tallies[key].Refused + calls.Refused}
		}
	} else {
		for kind, tally := range counts.Kinds {
			tallies[group{kind: kind}] = tally
		}
	}
	for key, tally := range tallies {
		cost := costOf(tally)
		cost.Kind, cost.Namespace, cost.Errors = key.kind, key.namespace, nil
		if counts.Hidden&latency.HidesDenials != 0 || key.kind == latency.Overflow || key.namespace == latency.Overflow {
			cost.Refused = nil
		}
		costs = append(costs, cost)
	}
	slices.SortFunc(costs, busiestFirst)
	return costs, ""
}

// ReplicaCosts lists the replicas that were measured in the latest window, by name.
func (s *Snapshot) ReplicaCosts() []Cost {
	var costs []Cost
	measured := s.basis.Metering.Replicas.Recent.Requests
	for _, name := range slices.Sorted(maps.Keys(measured)) {
		pod := lists.Find(s.Install.Pods, func(pod *admission.Pod) bool { return pod.Name == name })
		costs = append(costs, Cost{Name: name, Pod: pod, Count: measured[name].Count})
	}
	return costs
}

// Calls is what the API server saw of Kyverno's webhooks.
type Calls struct {
	// Servers is how many API servers were measured. Others may answer at the same address. At zero, Unknown says why.
	Servers int
	Window  time.Duration
	Unknown string
	// Problem means that Unknown is a fault, and not just a right or an endpoint that this user does not have.
	Problem  *Problem
	Webhooks []Cost
}

// Calls gives the latest window, with the busiest webhook first.
func (s *Snapshot) Calls() Calls {
	servers := s.basis.Metering.Servers
	problem := lists.First(s.Problems(Callers, ""))
	switch {
	case s.basis.Metering.Off:
		return Calls{Unknown: "the config turns traffic off"}
	case !s.Served(Callers):
		return Calls{Unknown: "this address does not serve /metrics"}
	case problem.State == string(feed.Forbidden):
		return Calls{Unknown: "you may not get /metrics"}
	case problem.State == string(feed.Loading):
		return Calls{Unknown: "still measuring"}
	case problem.State != "":
		return Calls{Unknown: problem.Reason, Problem: &problem}
	case servers.Latest.Started.IsZero():
		return Calls{Unknown: "its metrics have no start time, so one API server cannot be told from another"}
	case len(servers.Recent.Requests) == 0:
		return Calls{Unknown: "no API server has answered twice yet, and one's counters are never subtracted from another's"}
	}
	return Calls{Servers: len(servers.Recent.Requests), Window: servers.Recent.Length(), Webhooks: s.webhookCosts(servers.Recent.Counts)}
}

func (s *Snapshot) webhookCosts(counts latency.Counts) []Cost {
	var costs []Cost
	for name, tally := range counts.Webhooks {
		cost := costOf(tally)
		cost.Name = name
		cost.Timeout = shortestTimeout(lists.Filter(s.Webhooks, func(hook admission.Webhook) bool { return hook.Name == name }))
		failed := tally.Errors + tally.FailedOpen
		cost.MostTimeouts = failed
		if cost.Timeout > 0 {
			least, most := tally.Times.Over(cost.Timeout.Seconds())
			cost.LeastTimeouts, cost.MostTimeouts = min(least, failed), min(most, failed)
		}
		costs = append(costs, cost)
	}
	slices.SortFunc(costs, busiestFirst)
	return costs
}
