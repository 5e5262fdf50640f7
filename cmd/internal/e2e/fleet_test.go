package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// withFleet adds contexts to the kubeconfig: prod-eu is the cluster, prod-ap is gone, prod-sso needs a person, and the current one counts its requests.
func (c *cluster) withFleet() (requestsToOthers *atomic.Int64) {
	requestsToOthers = &atomic.Int64{}
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requestsToOthers.Add(1) }))
	c.t.Cleanup(other.Close)
	gone := httptest.NewServer(nil)
	gone.Close()
	config, err := clientcmd.LoadFromFile(c.kubeconfig)
	check(c.t, err)
	real := config.Contexts[config.CurrentContext]
	plugin := c.write("sso", "#!/bin/sh\ncase $KUBERNETES_EXEC_INFO in *'\"interactive\":true'*) touch "+c.home+"/prompted;; esac\necho 'Visit the page' >&2\nexit 1\n")
	config.AuthInfos["sso"] = &api.AuthInfo{Exec: &api.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", Command: plugin, InteractiveMode: api.IfAvailableExecInteractiveMode,
	}}
	config.Clusters["other"], config.Clusters["gone"] = &api.Cluster{Server: other.URL}, &api.Cluster{Server: gone.URL}
	config.Contexts = map[string]*api.Context{
		"prod-eu": real, "prod-ap": {Cluster: "gone"}, "prod-sso": {Cluster: real.Cluster, AuthInfo: "sso"}, "other": {Cluster: "other"},
	}
	config.CurrentContext, c.kubeconfig = "other", filepath.Join(c.home, "fleet")
	check(c.t, clientcmd.WriteToFile(*config, c.kubeconfig))
	return requestsToOthers
}

func TestFleet(t *testing.T) {
	c := sandbox(t).raced()
	violations := len(c.json("get violations").matching("oldRevision=false"))
	others := c.withFleet()
	c.json("get fleet --contexts prod-*").count(3).
		has("context=prod-eu", "verdict=enforcing", "version=v1.19.0", "ready=3", fmt.Sprint("violations=", violations), "expired=3", "oldKinds=8").
		has("context=prod-ap", "state=unreachable", "verdict=unknown", "violations=<nil>", "version=<nil>").
		has("context=prod-sso", "state=sign in", "criticalFindings=<nil>").exits(3).omits("Visit the page")
	c.json("get fleet --contexts prod-eu,prod-ap --by policy").has("name=memory-limits", "summary=Enforce in prod-eu, unknown in prod-ap").exits(3)
	c.json("doctor --contexts prod-eu --fail-on warning").has("context=prod-eu", "check=legacy-kinds", "message~3 of 9 ready for 1.20").exits(2)
	c.run("get fleet").exits(1, "no context is named")
	c.run("get fleet --contexts test-*").exits(1, "no context matches")

	screen := c.terminal("--contexts prod-*").see("3 contexts", "sign in", "unreachable", "enforcing")
	if _, err := os.Stat(filepath.Join(c.home, "prompted")); err == nil {
		t.Error("the plugin was given the terminal before its row was opened")
	}
	screen.filter("prod-eu").see("filtered from 3").press("enter").see("prod-eu · all namespaces", "esc fleet")
	screen.press("esc").see("3 contexts", "/prod-eu")
	screen.filter("sso").see("/sso").press("enter").see("Not connected")
	c.read("prompted")
	if others.Load() > 0 {
		t.Errorf("a context that was not named got %d requests", others.Load())
	}
}

func TestFleetCountsAReportOnceThatBothAPIGroupsHave(t *testing.T) {
	c := empty(t, plainServer).load(isCRD).load(isInstall)
	c.create(openReports)
	const report = `{apiVersion: %s, kind: %s, metadata: {name: web, namespace: payments}, scope: {apiVersion: v1, kind: Pod, name: web, namespace: payments},
  results: [{source: kyverno, policy: team, rule: check, result: fail, timestamp: {seconds: 1, nanos: 0}}]}`
	c.create(report, "wgpolicyk8s.io/v1alpha2", "PolicyReport")
	c.create(report, "openreports.io/v1alpha1", "Report")
	c.withFleet()
	c.write("config/kytop/config.yaml", "fleetContexts: [prod-eu]\r\n")
	c.json("get fleet").count(1).has("violations=1")
}
