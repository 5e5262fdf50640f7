package feed_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/kytop/kytop/kube"
	f "github.com/kytop/kytop/kube/internal/fixture"
)

func TestStateOfASource(t *testing.T) {
	const policies = "/clusterpolicies"
	for name, each := range map[string]struct {
		given f.Given
		// state is that of the one problem, or empty for none.
		state string
	}{
		"readable":  {},
		"forbidden": {given: f.Given{f.Forbid("clusterpolicies")}, state: "forbidden"},
		"failing":   {given: f.Given{f.Refuse(http.MethodGet, policies, http.StatusInternalServerError, "broken")}, state: "failed"},
		"readable in one namespace": {
			given: f.Given{f.Refuse(http.MethodGet, "kyverno.io/v1/policies", http.StatusForbidden, "no")}, state: "partial",
		},
		"malformed": {given: f.Given{f.Audits, f.Set(f.Team, "/spec/rules", "7")}, state: "malformed"},
	} {
		f.Run(t, name, each.given, func(t *testing.T, c *f.Cluster) {
			snapshot := c.Snapshot()
			var states []string
			for _, problem := range snapshot.Problems(kube.Policies, "") {
				states = append(states, problem.State)
			}
			if strings.Join(states, " ") != each.state || snapshot.Live(kube.Policies) != (each.state == "") {
				t.Errorf("the problems are %+v, want the state %q", snapshot.Problems(kube.Policies, ""), each.state)
			}
		})
	}
}

func TestAnAPIThatIsNotInstalledIsNoProblem(t *testing.T) {
	withoutReports := f.Remove("crd policyreports.wgpolicyk8s.io", "crd clusterpolicyreports.wgpolicyk8s.io")
	f.Run(t, "reports", f.Given{withoutReports}, func(t *testing.T, c *f.Cluster) {
		if snapshot := c.Snapshot(); snapshot.Served(kube.Reports) || !snapshot.Live(kube.Reports) {
			t.Errorf("served: %t, problems: %v", snapshot.Served(kube.Reports), snapshot.Problems(kube.Reports, ""))
		}
	})
}

func TestWatchesGoStaleAndCatchUp(t *testing.T) {
	f.Run(t, "a lost connection", nil, func(t *testing.T, c *f.Cluster) {
		session := c.Connect(kube.Options{Feeds: kube.Watched})
		expect := func(policies int, stale bool) {
			t.Helper()
			time.Sleep(20 * time.Second)
			snapshot := session.Snapshot()
			if _, isStale := snapshot.StaleFor(kube.Policies); len(snapshot.Policies) != policies || isStale != stale {
				t.Fatalf("there are %d policies, and stale is %t", len(snapshot.Policies), isStale)
			}
		}
		c.Change(f.Audits)
		expect(1, false)
		c.Change(f.Disconnect)
		expect(1, true)
		c.Change(f.Remove(f.Team))
		expect(1, true)
		c.Change(f.Heal)
		expect(0, false)
	})
}
