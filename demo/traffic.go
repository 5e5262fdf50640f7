package demo

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"
)

// sender is a steady source of requests.
type sender struct {
	kind, namespace string
	perSecond       float64
	denied          bool
}

var senders = []sender{
	{kind: "Pod", namespace: "sandbox-blue", perSecond: 6},
	{kind: "Pod", namespace: "storefront", perSecond: 3},
	{kind: "Deployment", namespace: "storefront", perSecond: 1.5},
	{kind: "Job", namespace: "data", perSecond: 2},
	{kind: "Pod", namespace: "payments", perSecond: 1},
	{kind: "Pod", namespace: "data", perSecond: 0.6, denied: true},
}

// judge is a policy that every request meets.
type judge struct {
	name    string
	legacy  bool
	seconds float64
}

var judges = []judge{
	{name: "signed-images", legacy: true, seconds: 0.012},
	{name: "require-owner", legacy: true, seconds: 0.003},
	{name: "pinned-images", legacy: true, seconds: 0.004},
	{name: "memory-limits", legacy: true, seconds: 0.002},
	{name: "default-labels", legacy: true, seconds: 0.0015},
	{name: "deny-privileged", seconds: 0.0006},
	{name: "trusted-registry", seconds: 0.0008},
}

var (
	// spread is how much longer than usual each of a run of calls takes.
	spread         = []float64{0.6, 0.9, 0.7, 1, 0.5, 0.8, 1.2, 0.7, 0.9, 3}
	replicaShares  = []float64{0.45, 0.33, 0.22}
	kyvernoBuckets = []float64{0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 15, 20, 25, 30}
	serverBuckets  = []float64{0.005, 0.025, 0.1, 0.5, 1, 2.5, 10, 25}
)

// sent is how many requests a share of a sender has made since some time. It only ever grows, in waves.
func (s sender) sent(share float64, since time.Time) int {
	const period = 7
	age := time.Since(since).Seconds()
	return int(share * s.perSecond * (age + 0.8*period*math.Sin(age/period)))
}

// secondsOf is how long a policy usually takes. In the slow scenario the registry that holds the signatures is far away.
func (c *Cluster) secondsOf(j judge) float64 {
	if c.slow && j.name == "signed-images" {
		return 2.4
	}
	return j.seconds
}

func (c *Cluster) reviewSeconds() (total float64) {
	for _, each := range judges {
		total += c.secondsOf(each)
	}
	return total
}

type page struct{ strings.Builder }

func (p *page) series(name, labels string, value float64) {
	fmt.Fprintf(p, "%s{%s} %v\n", name, labels, value)
}

func (p *page) histogram(name, labels string, bounds []float64, count int, usual float64) {
	within := func(bound float64) (calls, seconds float64) {
		for i, factor := range spread {
			if times := float64((count + len(spread) - 1 - i) / len(spread)); usual*factor <= bound {
				calls, seconds = calls+times, seconds+times*usual*factor
			}
		}
		return calls, seconds
	}
	for _, bound := range append(slices.Clone(bounds), math.Inf(1)) {
		calls, _ := within(bound)
		p.series(name+"_bucket", fmt.Sprintf(`%s,le="%v"`, labels, bound), calls)
	}
	calls, seconds := within(math.Inf(1))
	p.series(name+"_sum", labels, seconds)
	p.series(name+"_count", labels, calls)
}

func (p *page) served(started time.Time) *http.Response {
	fmt.Fprintf(p, "process_start_time_seconds %d\n", started.Unix())
	return stream(http.StatusOK, io.NopCloser(strings.NewReader(p.String())))
}

// uptime is how long the Pods and the API server had run when the demo began.
const uptime = 73 * time.Hour

func (c *Cluster) replicaMetrics(pod *object) *http.Response {
	index := slices.IndexFunc(controllerFor("admission").Pods, func(suffix string) bool { return strings.HasSuffix(pod.name, suffix) })
	if index < 0 || !strings.Contains(pod.text("status"), `"True"`) {
		return refuse(http.StatusServiceUnavailable, "error trying to reach service: connection refused")
	}
	started := c.started.Add(-uptime)
	if index == flakyReplica && !c.revived.IsZero() {
		started = c.revived
	}
	var p page
	for _, s := range senders {
		count := s.sent(replicaShares[index], started)
		labels := fmt.Sprintf(`resource_kind=%q,resource_namespace=%q`, s.kind, s.namespace)
		call := fmt.Sprintf(`%s,request_allowed="%t"`, labels, !s.denied)
		p.series("kyverno_admission_requests_total", call, float64(count))
		p.histogram("kyverno_admission_review_duration_seconds", call, kyvernoBuckets, count, c.reviewSeconds())
		for _, j := range judges {
			result := "pass"
			if s.denied && j.name == "pinned-images" {
				result = "fail"
			}
			name, own := "kyverno_validating_policy", fmt.Sprintf(`policy_namespace="",result=%q`, result)
			if j.legacy {
				name, own = "kyverno_policy", fmt.Sprintf(`policy_namespace="-",rule_result=%q`, result)
			}
			p.histogram(name+"_execution_duration_seconds", fmt.Sprintf(`%s,policy_name=%q,%s`, labels, j.name, own),
				kyvernoBuckets, count, c.secondsOf(j))
		}
	}
	return p.served(started)
}

func (c *Cluster) serverMetrics() *http.Response {
	const prefix, network = "apiserver_admission_webhook_", 0.002
	started := c.started.Add(-uptime)
	var p page
	var count, denied int
	for _, s := range senders {
		count += s.sent(1, started)
		if s.denied {
			denied += s.sent(1, started)
		}
	}
	webhook := `name="validate.kyverno.svc-fail"`
	p.histogram(prefix+"admission_duration_seconds", webhook, serverBuckets, count, c.reviewSeconds()+network)
	p.series(prefix+"rejection_count", webhook+`,error_type="no_error"`, float64(denied))
	return p.served(started)
}
