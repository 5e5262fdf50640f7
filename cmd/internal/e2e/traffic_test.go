package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
)

// The server has no Pods to reach, so the proxy answers for them. Each scrape of a replica finds ten more requests.
func TestTrafficIsSummedOverReplicasWithTheSlowPolicyFirst(t *testing.T) {
	c, p := kyverno(t).proxied()
	var mutex sync.Mutex
	scrapes := map[string]int{}
	p.set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !strings.HasSuffix(r.URL.Path, ":8000/proxy/metrics") {
			next.ServeHTTP(w, r)
			return
		}
		mutex.Lock()
		defer mutex.Unlock()
		scrapes[r.URL.Path]++
		fmt.Fprintf(w, `process_start_time_seconds 1
kyverno_admission_requests_total{resource_kind="Pod",resource_namespace="a",request_allowed="false"} %[1]d0
kyverno_policy_execution_duration_seconds_count{policy_name="busy",policy_namespace="-",rule_result="fail"} %[1]d0
kyverno_policy_execution_duration_seconds_sum{policy_name="busy",policy_namespace="-",rule_result="fail"} %[1]d0
kyverno_validating_policy_execution_duration_seconds_count{policy_name="slow",result="pass"} %[1]d
kyverno_validating_policy_execution_duration_seconds_sum{policy_name="slow",result="pass"} %[2]d
`, scrapes[r.URL.Path], 2*scrapes[r.URL.Path])
	})
	measured := c.json("get traffic --window 1s").says("requests=30", "denied=30", "partial=false", "apiServer~servers:1").
		has("policy=busy", "evaluations=30", "meanSeconds=1").has("policy=slow", "evaluations=3", "meanSeconds=2")
	if measured.exits(0, "Measuring traffic"); measured.items[0]["policy"] != "slow" {
		t.Errorf("the slow policy is not first: %s", measured.result)
	}
}

func TestTheViewerGetsTheProxyRightOnlyByAFlag(t *testing.T) {
	c := kyverno(t)
	c.create("%s", c.run("rbac viewer").exits(0).omits("pods/proxy").stdout)
	c.create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: watcher},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kytop-viewer}, subjects: [{kind: User, name: watcher}]}`)
	watcher := c.as("watcher", "")
	says := func(text string) {
		eventually(t, func() string {
			if got := watcher.run("get traffic --window 1s -o json"); got.status != 3 || !strings.Contains(got.stdout, text) {
				return fmt.Sprintf("want %q: %s", text, got)
			}
			return ""
		})
	}
	says("cannot get pods/proxy")
	watcher.json("get traffic --window 1s").says("requests=<nil>", "denied=<nil>", "p99Seconds=<nil>")
	c.remove("clusterroles.rbac.authorization.k8s.io kytop-viewer")
	c.create("%s", c.run("rbac viewer --traffic").exits(0).stdout)
	// The request is now allowed, and fails only because these Pods have no address.
	says("address not allowed")
}
