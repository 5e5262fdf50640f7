package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDashboardShowsEveryPaneAndFollowsTheCluster(t *testing.T) {
	c := sandbox(t).raced()
	s := c.dashboard("").
		see("ENFORCING", "admission ●●● 3/3", "4 of 6 block if down", "monitoring let through", "deny-privileged", "storefront/stress-plan")
	s.press("2").see("ready, leader", "node-2", "no metrics API", "minAvailable 1")
	c.patch("pods kyverno/kyverno-admission-controller-6d5f7b-t5m8c", `{status: {conditions: [{type: Ready, status: "False"}],
  containerStatuses: [{name: kyverno, restartCount: 4, state: {waiting: {reason: CrashLoopBackOff}},
  lastState: {terminated: {reason: OOMKilled, exitCode: 137}}}]}}`)
	s.see("CrashLoopBackOff 4 OOMKilled")
	s.press("tab").see("10s ready", "blocks 8 resource types")
	c.crashAdmission()
	s.see("BLOCKING NOW", "● BLOCKING")
	s.press("4").see("kube-system never sent writes work", "monitoring let through writes fail", "system:nodes")
	s.press("5").see("pinned-images ClusterPolicy Mixed").filter("mmlmt").lose("pinned-images").see("memory-limits")
	s.press("6", "enter").see("Containers must not run privileged.")
	s.press("esc", "7").match(`01:\d\d:\d\d .*sandbox-blue/shell`)
	c.remove("pods sandbox-blue/shell")
	s.lose("sandbox-blue/shell").press("?").see("extend the TTL").press("esc", "q").exits(0)
}

func TestTheThreeKeysChangeTheCluster(t *testing.T) {
	c := sandbox(t).raced()
	s := c.dashboard("--pane cleanup").filter("shell").press("e").see("Extend Pod sandbox-blue/shell by")
	s.press("1month", "enter").see("1month is ambiguous").press("ctrl+u", "3h", "enter").see("Context test", "Apply? y/N")
	s.press("enter").lose("Apply?")
	c.expect("pods sandbox-blue/shell", ttlPath, "90m")
	s.press("e", "down", "enter").see("Apply?").press("y").see("✓ Pod sandbox-blue/shell changed").match(`05:\d\d:\d\d`)
	c.deadline("pods sandbox-blue/shell")
	s.press("ctrl+d").see("ctrl+d is unavailable: it has")

	s.filter("stress").press("ctrl+d").see("Delete ConfigMap storefront/stress-plan", "cannot be undone").press("y").
		see("stress-plan deleted", "Nothing matches")
	c.alive(false, "configmaps storefront/stress-plan")
	s.press("esc", "D").see("Delete 2 objects", "takes its contents with it: 1 PersistentVolumeClaim, 1 ConfigMap", "Type preview-118")
	s.press("y", "enter").see("or press esc")
	c.alive(true, "namespaces preview-118", "cronjobs.batch data/nightly-export")
	s.press("ctrl+u", "preview-118", "enter").see("2 of 2 changes done")
	c.alive(false, "namespaces preview-118", "cronjobs.batch data/nightly-export")

	s.press("enter", "5").filter("require-owner").press("m").see("- validationFailureAction: Audit", "+ validationFailureAction: Enforce").
		press("y")
	s.see("require-owner ClusterPolicy Enforce")
	c.expect("clusterpolicies.kyverno.io require-owner", "/spec/validationFailureAction", "Enforce")
}

func TestObjectsChangedWhileTheDeleteDialogIsOpenSurvive(t *testing.T) {
	c := kyverno(t).raced()
	for _, name := range []string{"extended", "recreated", "untouched", "unmarked"} {
		c.expiring("default", name, "2020-01-01")
	}
	s := c.dashboard("--pane cleanup").press("space", "space", "down", "space", "ctrl+d").see("Delete 3 objects", "Apply?")
	c.patch("configmaps default/extended", `{metadata: {labels: {%s: "2130-01-01"}}}`, ttlLabel)
	c.remove("configmaps default/recreated")
	c.expiring("default", "recreated", "2020-01-01")
	s.press("y").see("1 of 3 changes done", "changed after it was shown")
	c.alive(true, "configmaps default/extended", "configmaps default/recreated", "configmaps default/unmarked")
	c.alive(false, "configmaps default/untouched")
}

func TestReadOnlyLetsNoWriteOut(t *testing.T) {
	c, p := sandbox(t).raced().proxied()
	s := c.dashboard("--readonly").see("read-only")
	s.press("5").filter("require-owner").press("m").see("m is unavailable").press("y").see("kind: ClusterPolicy").press("esc")
	s.press("7").filter("stress").see("disabled: read-only").press("ctrl+d").see("ctrl+d is unavailable").press("q").exits(0)
	c.run("--readonly ttl prune -A --yes").exits(1, "read-only")
	c.run("--readonly ttl prune -A --dry-run").exits(0, "stress-plan")
	c.run("--readonly policy audit memory-limits --dry-run").exits(0, "validationFailureAction")
	for _, r := range p.seen() {
		dryRun := strings.Contains(r.url, "dryRun=All") && (r.method != http.MethodDelete || strings.Contains(r.body, `"dryRun":["All"]`))
		if r.method != http.MethodGet && !dryRun && !strings.HasSuffix(r.url, "reviews") {
			t.Errorf("a write got out: %s %s %s", r.method, r.url, r.body)
		}
	}
	c.alive(true, "configmaps storefront/stress-plan")
}

func TestDemoNeedsNoClusterAndEveryActionWorks(t *testing.T) {
	c := nowhere(t).raced()
	s := c.dashboard("--demo").see("demo-sandbox", "ENFORCING")
	s.press("7").filter("shell").press("e", "enter").see("Apply?").press("y").see("shell changed")
	s.filter("stress").press("ctrl+d").see("Apply?").press("y").see("Nothing matches")
	s.press("5").filter("trusted").press("m").see("Apply?").press("y").see("trusted-registry ValidatingPolicy Enforce")
	s.press("2").match(`\d+m/100m`).press("l").see("starting kyverno-admission").press("p").see("memory limit reached")
	s.press("esc").see("CrashLoopBackOff").press("6").see("experiment-1").press("q").exits(0)
	if _, err := os.Stat(filepath.Join(c.home, "state")); err == nil {
		t.Error("the demo wrote a journal")
	}
}
