package state

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/latency"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

// Measuring says how traffic is read.
type Measuring struct {
	// Off means that nothing is scraped.
	Off bool
	// Window is how long a single read measures. Without one it takes the counts since each process started.
	Window time.Duration
	// Progress, if set, is called each second of the window, from another goroutine.
	Progress func(left time.Duration)
}

// Metering is what the scrapes have shown.
type Metering struct {
	Off      bool
	Replicas latency.Replicas
	Servers  latency.Servers
	// Exposure is nil if there is no metrics ConfigMap, or if it is unread.
	Exposure       *latency.Exposure
	ExposureUnread bool
}

// Load is what admission cost in the latest window. What is not known is nil.
type Load struct {
	Window time.Duration
	// Requests counts calls of Kyverno's webhooks. One request to the API server can make several.
	Requests, Denied *int64
	// Partial means that the counts leave something out, so they are the least that there was.
	Partial  bool
	P50, P99 *latency.Quantile
	// Timeout is the shortest of the webhooks that apply policies, or zero.
	Timeout time.Duration
	// Rates has one for each scrape, oldest first.
	Rates []latency.Rate
	// Off means that the config forbids scraping.
	Off bool
	// Problems are those of the replicas, beside the state of their sources. Caveats limit what the numbers mean.
	Problems []Problem
	Caveats  []string
}

const partial = "partial"

// Load sums the admission replicas.
func (s *Snapshot) Load() Load {
	metering := s.basis.Metering
	window := metering.Replicas.Recent
	load := Load{Window: window.Length(), Timeout: shortestTimeout(s.resourceWebhooks()), Off: metering.Off}
	load.Problems, load.Caveats = gaps(metering), append(omissions(metering), s.uncounted()...)
	switch {
	case !s.someReplicaRead():
		return load
	case metering.Replicas.Recent.To.IsZero():
		load.Problems = append(load.Problems, Problem{Source: "metrics", Reason: "still measuring", State: string(feed.Loading)})
		return load
	case len(window.Requests) == 0:
		return load
	// Kyverno makes a series at its first event, so one that is turned off looks like one that is idle.
	case len(metering.Replicas.Lifetime.Kinds) == 0 && len(window.Counts.Kinds) == 0:
		load.Problems = append(load.Problems, Problem{Source: "metrics", State: string(feed.Failed),
			Reason: "no replica has counted a request since it started: either none was sent, or these metrics are turned off"})
		return load
	}
	total := window.Counts.Total()
	load.Requests, load.Rates = &total.Count, metering.Replicas.Rates
	load.P50, load.P99 = total.Times.Quantile(0.5), total.Times.Quantile(0.99)
	if window.Counts.Hidden&latency.HidesDenials == 0 {
		load.Denied = &total.Refused
	}
	load.Partial = len(window.Gaps) > 0 || !s.Live(Traffic) || narrowed(metering.Exposure) || overflowed(window.Counts) > 0
	return load
}

func (s *Snapshot) someReplicaRead() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.basis.Metering.Replicas.Last)),
		func(scrape latency.Scrape) bool { return scrape.Err == nil })
}

// overflowed counts the calls of which Kyverno kept neither the kind nor whether they were denied.
func overflowed(counts latency.Counts) int64 { return counts.Kinds[latency.Overflow].Count }

// uncounted lists what the release leaves out of its metrics.
func (s *Snapshot) uncounted() (caveats []string) {
	running, counts := ReleaseOf(s, admission.Admission), s.basis.Metering.Replicas.Recent.Counts
	if running.May(release.LacksCELMetrics) && !lists.All(s.Policies, (*policy.Policy).Legacy) {
		caveats = append(caveats, running.Says(release.LacksCELMetrics))
	}
	other := unique.Make(latency.Overflow)
	unnamed := func(named latency.Policy) bool { return named.Name == latency.Overflow }
	if counts.Senders[latency.Sender{Kind: other, Namespace: other}].Count > 0 || slices.ContainsFunc(slices.Collect(maps.Keys(counts.Policies)), unnamed) {
		caveats = append(caveats, "Kyverno "+release.LimitsSeries.String()+", so some requests are counted only as "+latency.Overflow+" until it restarts")
	}
	return caveats
}

func narrowed(exposure *latency.Exposure) bool {
	return exposure != nil && len(exposure.Included)+len(exposure.Excluded) > 0
}

// gaps lists what is missing from the window although its source may answer now.
func gaps(metering Metering) []Problem {
	var problems []Problem
	add := func(source, reason string) {
		problems = append(problems, Problem{Source: source, Reason: reason, State: partial})
	}
	window := metering.Replicas.Recent
	for _, pod := range slices.Sorted(maps.Keys(window.Gaps)) {
		if metering.Replicas.Last[pod].Err == nil {
			add(pod, "replica "+pod+" "+window.Gaps[pod].String())
		}
	}
	for _, dropped := range []struct {
		hides         latency.Hidden
		label, effect string
	}{
		{hides: latency.HidesDenials, label: "request_allowed", effect: "denials are unknown"},
		{hides: latency.HidesPolicies, label: "policy_name", effect: "some evaluations belong to no known policy"},
	} {
		if window.Counts.Hidden&dropped.hides != 0 {
			add("metrics", "Kyverno's metricsExposure drops the label "+dropped.label+", so "+dropped.effect)
		}
	}
	if calls := overflowed(window.Counts); calls > 0 {
		add("metrics", fmt.Sprintf("Kyverno %s, so it is unknown for %s whether they were denied", release.LimitsSeries, words.Count(int(calls), "request")))
	}
	exposure := metering.Exposure
	if exposure == nil {
		return problems
	}
	leavesOut := func(what string) { add(exposure.Ref.Key(), exposure.Ref.String()+" "+what) }
	switch {
	case exposure.NoRequests:
		leavesOut("turns off the metrics of requests")
	case exposure.NoTimes:
		leavesOut("turns off the timing of requests")
	}
	if len(exposure.NoEvaluations) > 0 {
		leavesOut("turns off the metrics of " + strings.Join(exposure.NoEvaluations, " and "))
	}
	if len(exposure.Included) > 0 {
		leavesOut("counts no namespace but " + words.List(exposure.Included, 3))
	}
	if len(exposure.Excluded) > 0 {
		leavesOut(fmt.Sprintf("does not count requests in %s", words.List(exposure.Excluded, 3)))
	}
	return problems
}

func omissions(metering Metering) []string {
	var caveats []string
	if metering.ExposureUnread {
		caveats = append(caveats, "Kyverno's metrics ConfigMap cannot be read, and may leave namespaces out of these counts")
	}
	if metering.Replicas.Recent.Counts.Hidden&latency.HidesResults != 0 {
		caveats = append(caveats, "Kyverno's metricsExposure drops the label of results, so failures are unknown")
	}
	return caveats
}
