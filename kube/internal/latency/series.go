package latency

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unique"

	"github.com/prometheus/common/model"

	"github.com/kytop/kytop/kube/internal/match"
)

// The names of Kyverno's metrics, as its metricsExposure setting spells them.
const (
	requestsMetric = "kyverno_admission_requests"
	reviewsMetric  = "kyverno_admission_review_duration_seconds"
	resultsSuffix  = "_results"
	timesSuffix    = "_execution_duration_seconds"

	webhookPrefix = "apiserver_admission_webhook_"
	overflowLabel = "otel_metric_overflow"
	// healthCheck is the webhook that Kyverno calls on itself.
	healthCheck = "monitor-webhooks."
)

// engine is how one family of policies is counted. A GeneratingPolicy never runs during admission.
type engine struct{ family, prefix, resultLabel, causeLabel string }

var engines = []engine{
	{family: LegacyFamily, prefix: "kyverno_policy", resultLabel: "rule_result", causeLabel: "rule_execution_cause"},
	{family: "ValidatingPolicy", prefix: "kyverno_validating_policy", resultLabel: "result", causeLabel: "execution_cause"},
	{family: "MutatingPolicy", prefix: "kyverno_mutating_policy", resultLabel: "result", causeLabel: "execution_cause"},
	{family: "ImageValidatingPolicy", prefix: "kyverno_image_validating_policy", resultLabel: "result", causeLabel: "execution_cause"},
}

// reading is one page being summed. Kyverno counts each thing in a counter and again in a histogram, and only one is used.
type reading struct {
	readers map[string]func(sample)
	// spared are the counters whose histogram has been seen.
	spared map[string]bool

	started  time.Time
	senders  map[Sender]Calls
	webhooks map[string]Tally
	reviews  twin[string]
	policies map[engine]*twin[Policy]
}

// twin is what a counter and its histogram each say.
type twin[K comparable] struct{ counted, timed sums[K] }

type sums[K comparable] struct {
	tallies map[K]Tally
	hidden  Hidden
}

func (s *sums[K]) change(key K, change func(*Tally)) {
	if s.tallies == nil {
		s.tallies = map[K]Tally{}
	}
	tally := s.tallies[key]
	change(&tally)
	s.tallies[key] = tally
}

// need reads a label, and notes if it has been dropped.
func (s *sums[K]) need(of sample, label string, hides Hidden) string {
	value, found := of.lookup(label)
	switch {
	case found:
	case of.label(overflowLabel) == "true":
		return Overflow
	default:
		s.hidden |= hides
	}
	return value
}

func newReading() *reading {
	r := &reading{
		readers: map[string]func(sample){}, spared: map[string]bool{},
		senders: map[Sender]Calls{}, webhooks: map[string]Tally{}, policies: map[engine]*twin[Policy]{},
	}
	r.readers["process_start_time_seconds"] = func(s sample) { r.started = time.UnixMilli(int64(math.Round(1000 * s.value))) }
	r.readReviews()
	for _, each := range engines {
		r.readPolicies(each)
	}
	r.readWebhooks()
	return r
}

// wants also takes a line that cannot be a metric, so that the parser refuses a page of something else.
func (r *reading) wants(name []byte) bool {
	if r.readers[string(name)] != nil {
		return !r.spared[string(name)]
	}
	return len(name) > 0 && name[0] != '_' && name[0] != ':' && !isLetter(name[0])
}

func isLetter(char byte) bool { return 'a' <= char && char <= 'z' || 'A' <= char && char <= 'Z' }

// readHistogram registers a histogram's three series. Each is handed to within, with what it adds to a tally.
func (r *reading) readHistogram(name string, within func(sample, func(*Tally)), count func(sample, *Tally)) {
	r.readers[name+"_sum"] = func(s sample) { within(s, func(t *Tally) { t.Times.Seconds += s.value }) }
	r.readers[name+"_count"] = func(s sample) {
		within(s, func(t *Tally) {
			t.Times.Count += s.count()
			count(s, t)
		})
	}
	r.readers[name+"_bucket"] = func(s sample) {
		if bound, err := strconv.ParseFloat(s.label(model.BucketLabel), 64); err == nil && !math.IsInf(bound, 0) && !math.IsNaN(bound) {
			within(s, func(t *Tally) { t.Times.observe(bound, s.count()) })
		}
	}
}

func (r *reading) readReviews() {
	counted, timed := &r.reviews.counted, &r.reviews.timed
	calls := func(of *sums[string], s sample) Calls {
		if of.need(s, "request_allowed", HidesDenials) == "false" {
			return Calls{Count: s.count(), Refused: s.count()}
		}
		return Calls{Count: s.count()}
	}
	add := func(t *Tally, calls Calls) {
		t.Count += calls.Count
		t.Refused += calls.Refused
	}
	r.readers[requestsMetric+"_total"] = func(s sample) {
		kind, namespace := counted.need(s, "resource_kind", HidesKinds), counted.need(s, "resource_namespace", HidesNamespaces)
		sender := Sender{Kind: unique.Make(kind), Namespace: unique.Make(namespace)}
		r.senders[sender] = r.senders[sender].combined(calls(counted, s), 1)
		counted.change(kind, func(t *Tally) { add(t, calls(counted, s)) })
	}
	r.readHistogram(reviewsMetric,
		func(s sample, change func(*Tally)) { timed.change(timed.need(s, "resource_kind", HidesKinds), change) },
		func(s sample, t *Tally) { add(t, calls(timed, s)) })
}

func (r *reading) readPolicies(e engine) {
	both := &twin[Policy]{}
	r.policies[e] = both
	within := func(of *sums[Policy], s sample, change func(*Tally)) {
		if cause, labelled := s.lookup(e.causeLabel); labelled && cause != "admission_request" {
			return
		}
		policy := Policy{Family: e.family, Name: of.need(s, "policy_name", HidesPolicies), Namespace: s.label("policy_namespace")}
		if policy.Namespace == "-" {
			policy.Namespace = ""
		}
		of.change(policy, change)
	}
	count := func(of *sums[Policy], s sample, t *Tally) {
		t.Count += s.count()
		switch of.need(s, e.resultLabel, HidesResults) {
		case "fail":
			t.Refused += s.count()
		case "error":
			t.Errors += s.count()
		}
	}
	counter := e.prefix + resultsSuffix + "_total"
	r.readers[counter] = func(s sample) { within(&both.counted, s, func(t *Tally) { count(&both.counted, s, t) }) }
	r.readHistogram(e.prefix+timesSuffix,
		func(s sample, change func(*Tally)) { within(&both.timed, s, change) },
		func(s sample, t *Tally) {
			r.spared[counter] = true
			count(&both.timed, s, t)
		})
}

func (r *reading) readWebhooks() {
	within := func(s sample, change func(*Tally)) {
		if name := s.label("name"); match.IsKyvernoWebhook(name) && !strings.HasPrefix(name, healthCheck) {
			tally := r.webhooks[name]
			change(&tally)
			r.webhooks[name] = tally
		}
	}
	r.readHistogram(webhookPrefix+"admission_duration_seconds", within, func(s sample, t *Tally) { t.Count += s.count() })
	r.readers[webhookPrefix+"fail_open_count"] = func(s sample) { within(s, func(t *Tally) { t.FailedOpen += s.count() }) }
	r.readers[webhookPrefix+"rejection_count"] = func(s sample) {
		within(s, func(t *Tally) {
			if s.label("error_type") == "no_error" {
				t.Refused += s.count()
			} else {
				t.Errors += s.count()
			}
		})
	}
}

func (r *reading) counts() Counts {
	counts := Counts{Started: r.started, Senders: r.senders, Webhooks: r.webhooks}
	counted, timed := r.reviews.counted, r.reviews.timed
	counts.Kinds, counts.Hidden = counted.tallies, counted.hidden
	_, overflowed := counted.tallies[Overflow]
	switch {
	case timed.tallies == nil:
	case counted.tallies == nil:
		counts.Kinds, counts.Hidden = timed.tallies, timed.hidden|HidesNamespaces
	// The histogram has fewer labels, and so fills later.
	case overflowed:
		counts.Kinds, counts.Hidden = timed.tallies, timed.hidden|counted.hidden
	}
	for kind, tally := range timed.tallies {
		// A call is counted just before it is timed, so the counter has the last word on how many there were.
		whole := counts.Kinds[kind]
		whole.Times = tally.Times
		counts.Kinds[kind] = whole
	}
	for _, both := range r.policies {
		used := both.timed
		if used.tallies == nil {
			used = both.counted
		}
		counts.Policies = sum(counts.Policies, used.tallies)
		counts.Hidden |= used.hidden
	}
	return counts
}
