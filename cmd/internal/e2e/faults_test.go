package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/kytop/kytop/cmd/internal/testcluster"
)

// outage checks the whole contract of a fault: the header says stale, writes are off, and
// afterwards the screen shows exactly what changed meanwhile.
func (c *cluster) outage(s screen, begin, end func()) {
	c.t.Helper()
	c.expiring("default", "departing", "2020-01-01")
	s.see("default/departing").press("g").see("ctrl+d delete")
	begin()
	s.match(`UNKNOWN +stale \d+s`).see("disabled: the data is stale").press("ctrl+d").see("ctrl+d is unavailable")
	end()
	c.remove("configmaps default/departing")
	c.expiring("default", "arrived", "1h")
	s.see("default/arrived", "1/1", "AUDITING live").lose("departing")
	c.remove("configmaps default/arrived")
	s.see("Nothing has the label")
}

func TestServerRestart(t *testing.T) {
	empty(t, plainServer).raced().load(isInstall).restartUnderDashboard()
}

// The other tests run on an etcd that is too old for streaming lists, and for lists from the server's cache.
func TestServerWithStreamingLists(t *testing.T) {
	c := empty(t, testcluster.Options{Etcd: tool(t, "KYTOP_NEW_ETCD")}).raced().load(isCRD).load(isInstall)
	const streamed = "/api/v1/namespaces?watch=true&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true&timeoutSeconds=2"
	if events := c.kubectl("get", "--raw", streamed); !strings.Contains(events, "k8s.io/initial-events-end") {
		t.Fatalf("this server does not stream lists: %s", events)
	}
	for i := range 250 {
		c.failing("Pod", "default", fmt.Sprint("web-", i), "team", "check", 0)
	}
	c.json("get violations").count(250).exits(0)
	c.json("get ttl").count(0).exits(0)
	c.restartUnderDashboard().press("6").see("250 failing workloads")
}

func (c *cluster) restartUnderDashboard() screen {
	s := c.dashboard("--pane cleanup")
	up, done := make(chan struct{}), make(chan error)
	c.outage(s,
		func() { go func() { done <- c.server.Restart(func() { <-up }) }() },
		func() {
			close(up)
			check(c.t, <-done)
		})
	return s
}

// A change made during the stall must show afterwards too.
func TestSilentStall(t *testing.T) {
	t.Parallel()
	for name, stalls := range map[string]func(*http.Request) bool{
		"of everything":   func(*http.Request) bool { return true },
		"of watches only": watching,
	} {
		t.Run(name, func(t *testing.T) {
			c, p := kyverno(t).raced().proxied()
			c.expiring("default", "ghost", "1h")
			s := c.dashboard("--pane cleanup").see("default/ghost")
			c.outage(s, func() {
				p.stalled.Store(&stalls)
				c.remove("configmaps default/ghost")
			}, p.heal)
		})
	}
}

func TestTooManyRequestsIsBackedOff(t *testing.T) {
	c, p := kyverno(t).raced().proxied()
	var probes, others atomic.Int64
	c.outage(c.dashboard("--pane cleanup"), func() {
		p.set(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			if r.URL.Path == "/version" {
				probes.Add(1)
			} else if probes.Load() > 1 {
				others.Add(1)
			}
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		})
	}, func() {
		eventually(t, func() string { return map[bool]string{true: "kytop stopped probing"}[probes.Load() < 3] })
		if others.Load() > 0 {
			t.Errorf("%d requests beside the probe were sent to a server that refuses it", others.Load())
		}
		p.heal()
	})
}

func TestWatchThatGets410IsListedAgain(t *testing.T) {
	c, p := kyverno(t).raced().proxied()
	expire, relist := make(chan struct{}), make(chan struct{})
	var expired atomic.Bool
	p.set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch ours := r.URL.Path == "/api/v1/configmaps"; {
		case ours && watching(r) && !expired.Load():
			w.(http.Flusher).Flush()
			select {
			case <-expire:
				expired.Store(true)
				fmt.Fprintln(w,
					`{"type":"ERROR","object":{"kind":"Status","code":410,"reason":"Expired","message":"too old resource version"}}`)
			case <-r.Context().Done():
			}
			return
		case ours && expired.Load():
			<-relist
		}
		next.ServeHTTP(w, r)
	})
	c.expiring("default", "ghost", "2020-01-01")
	s := c.dashboard("--pane cleanup").see("default/ghost")
	c.remove("configmaps default/ghost")
	c.expiring("default", "missed", "1h")
	close(expire)
	s.match(`stale \d+s`).see("too old resource version", "disabled: the data is stale")
	close(relist)
	s.see("default/missed").loaded().lose("ghost")
}

func TestLaptopSleep(t *testing.T) {
	c, p := kyverno(t).raced().proxied()
	c.expiring("default", "ghost", "1h")
	s := c.dashboard("--pane cleanup").see("default/ghost")
	c.outage(s, func() {
		check(t, s.Process.Process.Signal(syscall.SIGSTOP))
		p.stalled.Store(new(func(*http.Request) bool { return true }))
		c.remove("configmaps default/ghost")
		p.server.CloseClientConnections()
		check(t, s.Process.Process.Signal(syscall.SIGCONT))
	}, p.heal)
}

func TestUserConfinedToOneNamespace(t *testing.T) {
	c := sandbox(t).raced()
	ada := c.as("ada", "sandbox-blue")
	c.grant("blue", "ada", "sandbox-blue",
		`{apiGroups: ["", apps, batch, wgpolicyk8s.io], resources: [pods, replicasets, jobs, policyreports], verbs: ["*"]}`)
	ada.soon("get ttl", "name=shell", "willDelete=unknown").count(1).exits(3, "only sandbox-blue is read", "cannot list namespaces")
	ada.json("get violations -n sandbox-blue").count(8).exits(0)
	ada.json("get health").says("verdict=unknown").exits(3)
	c.grant("self", "ada", "sandbox-blue", `{apiGroups: [""], resources: [namespaces], verbs: [get]}`)
	ada.soon("get ttl", "kind=Namespace")
	s := ada.dashboard("").see("sandbox-blue only", "UNKNOWN").lose("ABSENT").press("6").see("sandbox-blue/prototype")
	s.press("7").match(`›.*Namespace +sandbox-blue`).press("down", "e", "enter").see("Apply?").press("y").see("shell changed")
}

func TestListWithoutWatchIsPolledAndChangedRightsAreNoticed(t *testing.T) {
	c := kyverno(t).raced()
	c.grant("lister", "ada", "",
		`{apiGroups: ["", apps, discovery.k8s.io, admissionregistration.k8s.io, wgpolicyk8s.io, coordination.k8s.io],
  resources: ["*"], verbs: [list]}`)
	ada := c.as("ada", "")
	ada.soon("get webhooks", "backend=ready")
	s := ada.dashboard("--pane violations").see(" polling ")
	c.failing("Pod", "default", "late", "team", "check", 0)
	s.see("default/late", "UNKNOWN")
	c.grant("policies", "ada", "", `{apiGroups: [kyverno.io, policies.kyverno.io], resources: ["*"], verbs: [list, watch]}`)
	c.jsonPatch("clusterroles.rbac.authorization.k8s.io lister", `[{op: remove, path: /rules/0/apiGroups/4}]`)
	s.see("forbidden: cannot list policyreports").lose("default/late").see("AUDITING")
}

func TestRevokedRightEndsAWatch(t *testing.T) {
	c := sandbox(t).raced()
	c.grant("reports", "ada", "", `{apiGroups: [wgpolicyk8s.io], resources: ["*"], verbs: [list, watch]}`)
	ada := c.as("ada", "")
	ada.soon("get violations", "policy=require-owner")
	s := ada.dashboard("--pane violations").see("data/ingest")
	c.remove("clusterrolebindings.rbac.authorization.k8s.io reports")
	s.lose("data/ingest").see("forbidden")
}

func TestKyvernoInstalledAndRemovedWhileRunning(t *testing.T) {
	c := empty(t, plainServer).raced()
	s := c.dashboard("--pane policies").see("ABSENT", "CRDs are not installed")
	c.load(isCRD).load(isInstall)
	c.podPolicy("team", "validationFailureAction: Enforce", "")
	s.see("ENFORCING", "Kyverno v1.19.0", "team ClusterPolicy")
	c.remove(crds+"clusterpolicies.kyverno.io", validatingHooks, mutatingHooks, policyHooks, ttlHooks,
		admissionDeployment, cleanupDeployment, reportsDeployment, "deployments.apps kyverno/kyverno-background-controller")
	s.see("ABSENT live").lose("team")
}

// The proxy plays reports-server, as an aggregated API would be seen through the API server.
func TestReportsFromAnAggregatedAPI(t *testing.T) {
	c, p := empty(t, plainServer).raced().load(isInstall).proxied()
	var name atomic.Pointer[string]
	name.Store(new("first"))
	p.set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		w.Header().Set("Content-Type", "application/json")
		switch path := r.URL.Path; {
		case path == "/api", path == "/apis":
			r.Header.Set("Accept", "application/json")
			groups := httptest.NewRecorder()
			next.ServeHTTP(groups, r)
			const group = `{"name":"%s","versions":[{"groupVersion":"%[1]s/%s","version":"%[2]s"}],` +
				`"preferredVersion":{"groupVersion":"%[1]s/%[2]s","version":"%[2]s"}},`
			more := fmt.Sprintf(group, "wgpolicyk8s.io", "v1alpha2") + fmt.Sprintf(group, "metrics.k8s.io", "v1beta1")
			fmt.Fprint(w, strings.Replace(groups.Body.String(), `"groups":[`, `"groups":[`+more, 1))
		case strings.HasPrefix(path, "/apis/metrics"), strings.HasPrefix(path, "/apis/wgpolicy") && *name.Load() == "":
			w.WriteHeader(http.StatusServiceUnavailable)
		case path == "/apis/wgpolicyk8s.io/v1alpha2":
			fmt.Fprint(w,
				`{"groupVersion":"wgpolicyk8s.io/v1alpha2",`+
					`"resources":[{"name":"policyreports","kind":"PolicyReport","namespaced":true,"verbs":["list","watch"]}]}`)
		case strings.HasPrefix(path, "/apis/wgpolicy") && watching(r):
			t.Error("a watch was started without a version")
		case strings.HasPrefix(path, "/apis/wgpolicy"):
			fmt.Fprintf(w,
				`{"metadata":{"resourceVersion":""},`+
					`"items":[{"metadata":{"name":%q,"namespace":"default"},"results":[{"policy":"p","result":"fail"}]},
  {"metadata":{"name":"malformed","namespace":"default"},"results":"none"}]}`, *name.Load())
		default:
			next.ServeHTTP(w, r)
		}
	})
	c.json("get violations").count(1).exits(3, "skipped 1 malformed object")
	c.json("get violations -n payments").count(0)
	s := c.dashboard("--pane violations").see("default/first", "1 malformed object")
	name.Store(new("second"))
	s.see("default/second").lose("default/first")
	name.Store(new(""))
	s.see("stale: the server answered 503").press("2").see("AUDITING", "CPU and memory use are unknown")
	c.json("get violations").count(0).exits(3, "unavailable")
	c.json("get health").says("verdict=auditing").exits(0)
	c.json("get ttl").exits(0)
}

func TestSwitchingContextLeavesNothingBehind(t *testing.T) {
	c := sandbox(t).raced()
	_, old := c.proxied()
	_, next := c.proxied()
	next.set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.URL.RawQuery = strings.Replace(r.URL.RawQuery, "ttl", "ttl%3D90m", 1)
		next.ServeHTTP(w, r)
	})
	c.write("config/kytop/config.yaml", "readOnlyContexts: prod")
	c.kubeconfig = filepath.Join(c.home, "both")
	check(t, testcluster.WriteKubeconfig(c.kubeconfig, testcluster.Context{Name: "dev", Config: old.config},
		testcluster.Context{Name: "prod", Config: next.config},
		testcluster.Context{Name: "dead", Config: &rest.Config{Host: "https://127.0.0.1:1", BearerToken: "x"}}))
	s := c.dashboard("--pane cleanup").filter("stress").press("space").see("1 marked")
	s.press(":", "ctx prod", "enter").see("kytop prod", "read-only", "sandbox-blue/shell").loaded().lose("stress").lose("marked")
	eventually(t, func() string {
		return map[bool]string{true: "requests to the old cluster are still open"}[old.open.Load() > 0]
	})
	s.press(":", "ctx dead", "enter").see("connection refused").press("esc").see("UNKNOWN offline").lose("sandbox-blue/shell")
	s.press(":", "ctx", "enter", "dev", "enter").see("stress-plan").lose("read-only").press("q").exits(0)
}

func TestIdleDashboardOnlyWatchesProbesAndScrapes(t *testing.T) {
	c, p := sandbox(t).raced().proxied()
	c.dashboard("").match(`Doctor +(at least )?\d+ `)
	waitForProbes := func(more int) int {
		from := len(p.seen())
		eventually(t, func() string {
			probes := slices.DeleteFunc(p.seen()[from:], func(r request) bool { return r.url != "/version" })
			return map[bool]string{true: "too few probes"}[len(probes) < more]
		})
		return from
	}
	waitForProbes(2)
	from := waitForProbes(3)
	for _, r := range p.seen()[from:] {
		repeated := r.url == "/version" || strings.HasSuffix(r.url, "accessreviews") || strings.HasSuffix(r.url, "/proxy/metrics")
		if !repeated && !strings.Contains(r.url, "watch=true") {
			t.Errorf("an idle dashboard sent %s %s", r.method, r.url)
		}
	}
}

func TestFirstFrameAndOtherPanesDoNotWaitAndTheSweepIsBounded(t *testing.T) {
	c, p := sandbox(t).raced().proxied()
	answer, sweep := make(chan struct{}), make(chan struct{})
	var waiting atomic.Int64
	p.set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		wait := answer
		if strings.Contains(r.URL.RawQuery, "ttl") {
			wait = sweep
			waiting.Add(1)
		}
		select {
		case <-wait:
			next.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	})
	s := c.terminal("").see("1 Overview", "UNKNOWN", "loading…")
	close(answer)
	s.see("ENFORCING", "deny-privileged").lose("stress-plan")
	if count := waiting.Load(); count == 0 || count > 8 {
		t.Errorf("%d lists for TTLs were in flight at once, want 1 to 8", count)
	}
	close(sweep)
	s.see("stress-plan").loaded()
}

func TestTypeWhoseStorageIsWarmingUpIsAskedAgain(t *testing.T) {
	c, p := kyverno(t).raced().proxied()
	c.expiring("default", "early", "1h")
	var refusals atomic.Int64
	p.set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path != "/api/v1/configmaps" || refusals.Add(-1) < 0 {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	refusals.Store(2)
	c.json("get ttl").has("name=early").exits(0)
	refusals.Store(100)
	c.json("get ttl").count(0).exits(3, "429")
}

func TestReportsLoadEvenIfTheFirstPaneNeverDoes(t *testing.T) {
	c, p := sandbox(t).raced().proxied()
	p.set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path == "/api/v1/configmaps" {
			<-r.Context().Done()
		}
		next.ServeHTTP(w, r)
	})
	c.terminal("--pane cleanup").see("sandbox-blue/shell", "partial: still loading").until("a list of reports", func(string) bool {
		return slices.ContainsFunc(p.seen(), func(r request) bool { return strings.Contains(r.url, "/policyreports?") })
	})
}
