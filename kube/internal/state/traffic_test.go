package state_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kytop/kytop/kube"
	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/internal/state"
)

const (
	oneReplica = "9wq7n"
	traffic    = kube.Traffic | kube.Callers | kube.Policies | kube.Webhooks
)

func secondsRun() int { return int(time.Since(f.Now).Seconds()) }

// steady admits two Pods a second and denies one, on top of a long history.
var steady f.Page = func() string {
	return f.Started(time.Hour) + f.Reviews("Pod", true, 9000+2*secondsRun(), 0.05) + f.Reviews("Pod", false, 70+secondsRun(), 0.05)
}

func measured(c *f.Cluster) *kube.Snapshot {
	return c.Connect(kube.Options{Feeds: traffic, Once: true, Measuring: state.Measuring{Window: 10 * time.Second}}).Snapshot()
}

func TestTrafficIsExactOrSaysWhyNot(t *testing.T) {
	restarting := f.Page(func() string {
		if secondsRun() < 5 {
			return steady()
		}
		return f.Started(-5*time.Second) + f.Reviews("Pod", true, 4, 0.05)
	})
	pod := "pods kyverno/kyverno-admission-controller-6d5f7b-" + oneReplica
	exposure := `{apiVersion: v1, kind: ConfigMap, metadata: {name: kyverno-metrics, namespace: kyverno}, data: {namespaces: '{"exclude":["ci"]}'}}`
	for name, each := range map[string]struct {
		given f.Given
		says  []string
	}{
		"three replicas": {says: []string{"90 requests, 30 denied, partial false: []"}},
		"a restart":      {given: f.Given{restarting.At(oneReplica)}, says: []string{"64 requests, 20 denied, partial true", "restarted"}},
		"an unreachable replica": {
			given: f.Given{f.Refuse(http.MethodGet, oneReplica+":8000/proxy", http.StatusServiceUnavailable, "no route")},
			says:  []string{"60 requests, 20 denied, partial true", "no route"},
		},
		"metrics turned off in one replica": {
			given: f.Given{f.Set(pod, "/spec/containers/0/args", `["--disableMetrics=true"]`)},
			says:  []string{"60 requests", "partial true", "--disableMetrics"},
		},
		"no rights":             {given: f.Given{f.Forbid("proxy")}, says: []string{"unknown requests, unknown denied", "cannot get pods/proxy"}},
		"no series at all":      {given: f.Given{f.Replicas("")}, says: []string{"unknown requests", "turned off"}},
		"an excluded namespace": {given: f.Given{f.Create("%s", exposure)}, says: []string{"90 requests", "partial true", "requests in ci"}},
		"an idle cluster":       {given: f.Given{f.Replicas(f.Reviews("Pod", true, 5, 1))}, says: []string{"0 requests, 0 denied, partial false: []"}},
	} {
		f.Run(t, name, append(each.given, steady.At("")), func(t *testing.T, c *f.Cluster) {
			s := measured(c)
			load := s.Load()
			known := func(count *int64) string {
				if count == nil {
					return "unknown"
				}
				return fmt.Sprint(*count)
			}
			f.Says(t, fmt.Sprintf("%s requests, %s denied, partial %t: %v",
				known(load.Requests), known(load.Denied), load.Partial, append(s.Problems(kube.Traffic, ""), load.Problems...)), each.says...)
		})
	}
}

func TestAPIServersThatNeverAnswerTwiceAreUnknown(t *testing.T) {
	var scrapes atomic.Int64
	another := f.Page(func() string { return f.Started(time.Duration(scrapes.Add(1)) * time.Hour) })
	f.Run(t, "each scrape meets another", f.Given{another.AtServer()}, func(t *testing.T, c *f.Cluster) {
		f.Says(t, measured(c).Calls().Unknown, "no API server has answered twice")
	})
}

func TestAPolicyThatWasSlowOnlyBeforeTheWindowIsNoStrain(t *testing.T) {
	mended := f.Page(func() string {
		return f.Started(time.Hour) + f.Evaluations("team", 50, 8) + f.Evaluations("team", secondsRun(), 0.005)
	})
	f.Run(t, "mended", f.Given{f.Enforces, mended.At("")}, func(t *testing.T, c *f.Cluster) {
		if len(state.SlowPolicies(c.Snapshot())) != 1 {
			t.Error("the counts since the start do not show it")
		}
		if slow := state.SlowPolicies(measured(c)); len(slow) != 0 {
			t.Errorf("the window shows %+v", slow)
		}
	})
}

func TestNothingIsScrapedUnlessItIsWanted(t *testing.T) {
	for name, options := range map[string]kube.Options{
		"no feed asks":    {Feeds: kube.Watched},
		"the config's no": {Feeds: traffic, Measuring: state.Measuring{Off: true}},
	} {
		scraped := f.Page(func() string {
			t.Errorf("%s: a page was scraped", name)
			return ""
		})
		f.Run(t, name, f.Given{scraped.At(""), scraped.AtServer()}, func(_ *testing.T, c *f.Cluster) {
			c.Connect(options)
			time.Sleep(30 * time.Second)
		})
	}
}
