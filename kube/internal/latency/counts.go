// Package latency turns scrapes of Kyverno's and the API server's metrics into counts, rates and quantiles. It does no I/O.
package latency

import (
	"maps"
	"time"
	"unique"
)

// Tally counts calls of a webhook, or evaluations of a policy.
type Tally struct {
	Count int64
	// Refused is the denials of a webhook, or the fail results of a policy.
	Refused int64
	// Errors is the error results of a policy, or the failed calls for which the API server refused the request.
	Errors int64
	// FailedOpen is the failed calls for which the API server let the request through.
	FailedOpen int64
	Times      Histogram
}

func (t Tally) combined(other Tally, sign int64) Tally {
	return Tally{
		Count:      t.Count + sign*other.Count,
		Refused:    t.Refused + sign*other.Refused,
		Errors:     t.Errors + sign*other.Errors,
		FailedOpen: t.FailedOpen + sign*other.FailedOpen,
		Times:      t.Times.combined(other.Times, sign),
	}
}

func (t Tally) sound() bool {
	return min(t.Count, t.Refused, t.Errors, t.FailedOpen) >= 0 && t.Times.sound()
}
func (t Tally) empty() bool { return t.Count+t.Errors+t.FailedOpen+t.Times.Count == 0 }

// Calls is a tally without times. There is one for each kind in each namespace, so it is kept small.
type Calls struct{ Count, Refused int64 }

func (c Calls) combined(other Calls, sign int64) Calls {
	return Calls{Count: c.Count + sign*other.Count, Refused: c.Refused + sign*other.Refused}
}

func (c Calls) sound() bool { return min(c.Count, c.Refused) >= 0 }
func (c Calls) empty() bool { return c.Count == 0 }

// Sender is the kind and the namespace of what was sent to Kyverno.
type Sender struct{ Kind, Namespace unique.Handle[string] }

// Policy names a policy as its metrics do.
type Policy struct {
	// Family is ClusterPolicy for both old kinds, and otherwise the kind without "Namespaced".
	Family, Namespace, Name string
}

// Overflow stands for every label of what Kyverno counts without labels, once a metric has reached its limit of series.
const Overflow = "(other)"

// LegacyFamily stands for ClusterPolicy and Policy.
const LegacyFamily = "ClusterPolicy"

// Kind is the policy's kind in the cluster.
func (p Policy) Kind() string {
	switch {
	case p.Namespace == "":
		return p.Family
	case p.Family == LegacyFamily:
		return "Policy"
	}
	return "Namespaced" + p.Family
}

// Hidden is a set of labels that Kyverno's metricsExposure setting has dropped.
type Hidden uint8

// What cannot be told for want of a label.
const (
	HidesDenials Hidden = 1 << iota
	HidesKinds
	HidesNamespaces
	HidesPolicies
	HidesResults
)

// Counts is what one process has counted since it started, or a sum or difference of those. Its maps never change.
type Counts struct {
	// Started tells one process from another. It is zero if the page does not say.
	Started  time.Time
	Kinds    map[string]Tally
	Senders  map[Sender]Calls
	Policies map[Policy]Tally
	// Webhooks is filled only from an API server.
	Webhooks map[string]Tally
	Hidden   Hidden
}

// Total is all the calls that Kyverno answered.
func (c Counts) Total() Tally {
	var total Tally
	for _, tally := range c.Kinds {
		total = total.combined(tally, 1)
	}
	return total
}

type counter[T any] interface {
	combined(other T, sign int64) T
	sound() bool
	empty() bool
}

func sum[K comparable, T counter[T]](a, b map[K]T) map[K]T {
	if len(a) < len(b) {
		a, b = b, a
	}
	if len(b) == 0 {
		return a
	}
	total := maps.Clone(a)
	for key, value := range b {
		total[key] = total[key].combined(value, 1)
	}
	return total
}

func (c Counts) plus(other Counts) Counts {
	return Counts{
		Kinds:    sum(c.Kinds, other.Kinds),
		Senders:  sum(c.Senders, other.Senders),
		Policies: sum(c.Policies, other.Policies),
		Webhooks: sum(c.Webhooks, other.Webhooks),
		Hidden:   c.Hidden | other.Hidden,
	}
}

// growth keeps only what changed. It is not sound if any counter fell or vanished.
func growth[K comparable, T counter[T]](before, after map[K]T) (grown map[K]T, sound bool) {
	for key, value := range before {
		if _, kept := after[key]; !kept && !value.empty() {
			return nil, false
		}
	}
	grown = map[K]T{}
	for key, value := range after {
		difference := value.combined(before[key], -1)
		if !difference.sound() {
			return nil, false
		}
		if !difference.empty() {
			grown[key] = difference
		}
	}
	return grown, true
}

// since subtracts an earlier scrape of the same process. It is not sound if the counters were reset in between.
func (c Counts) since(before Counts) (grown Counts, sound bool) {
	kinds, kindsSound := growth(before.Kinds, c.Kinds)
	senders, sendersSound := growth(before.Senders, c.Senders)
	policies, policiesSound := growth(before.Policies, c.Policies)
	webhooks, webhooksSound := growth(before.Webhooks, c.Webhooks)
	if !kindsSound || !sendersSound || !policiesSound || !webhooksSound {
		return Counts{}, false
	}
	return Counts{Kinds: kinds, Senders: senders, Policies: policies, Webhooks: webhooks, Hidden: c.Hidden}, true
}
