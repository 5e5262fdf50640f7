package e2e

import (
	"encoding/csv"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestFiveMinuteTriageByKeyboard(t *testing.T) {
	c := sandbox(t)
	s := c.dashboard("").press("6").see("10 failing workloads", "1 old revision").lose("7f9c4d")
	s.press("b", "down", "enter").see("Violations by namespace").match(`storefront +\S+ +3 +\d+%`)
	s.filter("ns:storefront").press("enter").see("Violations › storefront", "storefront/web-admin").lose("data/ingest")
	s.press("ctrl+s", "enter").see("Saved kytop-violations-storefront.md")
	if ticket := c.read("kytop-violations-storefront.md"); strings.Count(ticket, "| storefront/web") != 3 ||
		strings.Contains(ticket, "ingest") {
		t.Errorf("the team's list is wrong:\n%s", ticket)
	}
	s.press("esc").see("Violations by namespace").match(`›.*storefront`).press("esc", "b", "nothing", "enter")

	s.filter("name:web policy:owner !admin").see("1/1").press("enter")
	s.see("Every Pod has an owner", "Alerts and invoices", "Audit in storefront", "owner: ?*", "labels: # ← fails here")
	s.press("x", "enter").see("needs a reason").press("OPS-1: team moves on Friday", "enter", "2d", "enter")
	s.see("with its ReplicaSets and Pods", "may not delete it", "Apply?").press("ctrl+s").see("Saved storefront-web-require-owner")
	s.press("y").see("created")
	made := c.json("get exceptions").has("name~storefront-web-", "namespace=policy-exceptions", "effective=yes", "justification~OPS-1",
		"rules=[owner-label autogen-owner-label]")
	name := made.matching("name~storefront")[0]["name"].(string)
	if saved := c.read(name + ".yaml"); !strings.Contains(saved, "kind: PolicyException") {
		t.Errorf("the saved manifest is %s", saved)
	}
	s.press("p").match(`› require-owner`).press("v").see("Violations › require-owner", "data/nightly-export")
	s.press("u").see("Undo: Except", "Apply?").press("y").see("✓")
	c.alive(false, "policyexceptions.kyverno.io policy-exceptions/"+name)
}

func labFiveMinuteTriage(t *testing.T, c *cluster) {
	s := c.dashboard("--pane violations").see("30 failing workloads").press("b", "work", "enter").
		see("Violations by workload", "Deployment team-a/web")
	for _, team := range []string{"team-a", "team-b"} {
		s.press(":", "ns "+team, "enter", "ctrl+s", "csv", "enter").see("Saved kytop-violations-" + team + ".csv")
	}
	if list := c.read("kytop-violations-team-b.csv"); !strings.Contains(list, "worker") || strings.Contains(list, "team-a") {
		t.Errorf("team-b's list is wrong:\n%s", list)
	}
	s.filter("worker").press("enter").filter("privileged").press("x", "needs the GPU driver", "enter", "enter").see("Apply?").press("y").
		see("created")
	c.json("get exceptions").has("name~worker", "apiVersion=policies.kyverno.io/v1", "effective=yes").
		has("name=wrong-namespace", "effective=no")
	c.json("get denials").count(2, "name=oops", "namespace=team-b")
}

func TestFilterGroupsAndFailOnAtTheCommandLine(t *testing.T) {
	c := sandbox(t)
	c.json("get violations", "--filter=NS:data severity:critical,high !kind:ReplicaSet result:fail").count(6)
	c.json("get violations --by workload").count(10).has("kind=Deployment", "name=web", "fail=10", "apiVersion=apps/v1")
	c.json("get violations --by policy -n data").count(3).has("policy=require-owner", "workloads=1", "passRate=0.8")
	c.run("get violations -n payments --fail-on HIGH").exits(2)
	c.run("get violations -n payments --fail-on critical").exits(0)
	c.run("get violations --filter colour:red").exits(1, "there is no field")
	c.as("nobody", "").run("get violations --fail-on low").exits(3, "forbidden")
}

func TestNewAndFixedFaultsAreMarked(t *testing.T) {
	c := simulated(t)
	c.podPolicy("team", "", "")
	c.failing("Pod", "default", "before", "team", "check", 0)
	s := c.dashboard("--pane violations").see("default/before")
	c.failing("Pod", "default", "after", "team", "check", 0)
	s.see("1 new").match(`default/after .* new`)
	c.remove("policyreports.wgpolicyk8s.io default/pod-before-team")
	s.see("1 fixed").lose("default/before")
}

func TestOldResultsAndDeadReportingAreNotTakenAtFaceValue(t *testing.T) {
	c := kyverno(t)
	c.podPolicy("team", "", "")
	c.podPolicy("once", "background: false", "")
	c.failing("Pod", "default", "ancient", "team", "check", 90*24*time.Hour)
	c.failing("Pod", "default", "recent", "team", "check", 20*time.Minute)
	c.failing("Pod", "kube-system", "unvisited", "once", "check", 90*24*time.Hour)
	c.json("get violations").has("stale=true").has("name=ancient", "stale=true").has("name=unvisited", "notJudged=true").omits("frozen")
	s := c.dashboard("--pane violations").see("2 failing workloads", "1 stale", "not scanned: once (background is off)")
	// The counts follow a change of policy while the reports stay as they are.
	c.patch("clusterpolicies.kyverno.io once", `{spec: {background: true}}`)
	s.see("1 failing workload · 2 stale")

	c.remove("policyreports.wgpolicyk8s.io default/pod-recent-team")
	c.failing("Pod", "default", "recent", "team", "check", 6*time.Hour)
	s.see("reports frozen for 6h", "failing workloads unknown")
	c.json("policy impact team").says("coverage=known").exits(0, "judged the objects itself", "frozen")

	c.remove("policyreports.wgpolicyk8s.io default/pod-recent-team", "policyreports.wgpolicyk8s.io default/pod-ancient-team",
		"policyreports.wgpolicyk8s.io kube-system/pod-unvisited-once", "clusterpolicies.kyverno.io once")
	c.jsonPatch(teamPolicy, `[{op: replace, path: /spec/rules/0/match/any/0/resources/kinds, value: [Ingress]}]`)
	s.see("missing RBAC: the reports controller has no get, list, watch on ingresses.networking.k8s.io", "does not prove").lose("Clean:")
	c.remove(teamPolicy)
	s.see("Clean: no violations")
	c.remove(reportsDeployment)
	s.see("no reports controller is installed").lose("Clean:")
}

func TestOldRevisionsAreSetAsideAndDenialsAreListed(t *testing.T) {
	c, p := kyverno(t).proxied()
	c.podPolicy("team", "", "")
	for i := range 9 {
		c.create(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web-%d, namespace: default,
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: u, controller: true}]},
  spec: {replicas: 0, selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}}`, i)
		c.failing("ReplicaSet", "default", fmt.Sprint("web-", i), "team", "autogen-check", 0)
	}
	s := c.dashboard("--pane violations").see("0 failing workloads · 9 old revisions").press("r").see("default/web-8", "autogen-check")
	c.json("get violations --by workload").count(0)
	c.patch("replicasets.apps default/web-3", `{spec: {replicas: 1}}`)
	s.press("r").see("Deployment default/web team check", "8 old revisions").press(":", "denials", "enter").see("No denial")
	for name, verdict := range map[string]string{"denied": "fail (blocked)", "audited": "fail"} {
		c.create(`{apiVersion: v1, kind: Event, metadata: {name: %s, namespace: default}, reason: PolicyViolation,
  involvedObject: {kind: ClusterPolicy, name: team},
  message: "Pod payments/%[1]s: [check] %s; no team"}`, name, verdict)
	}
	s.see("Pod payments/denied team check")
	c.json("get denials -n payments").count(1).has("name=denied", "message=no team")
	for _, r := range p.seen() {
		if strings.Contains(r.url, "/events") && !strings.Contains(r.url, "fieldSelector=reason") {
			t.Errorf("Events were read without a field selector: %s", r.url)
		}
	}
}

func TestExceptionsThatDoNothingAreToldFromThoseThatDo(t *testing.T) {
	c := sandbox(t)
	c.grant("exceptions", "kyverno-cleanup-controller", "",
		`{apiGroups: [kyverno.io], resources: [policyexceptions], verbs: [list, watch, delete]}`)
	for name, place := range map[string][3]string{
		"astray": {"data", "require-owner", "*"},
		"valid":  {"policy-exceptions", "require-owner", "autogen-*"},
		"orphan": {"policy-exceptions", "gone", "*"},
		"typo":   {"policy-exceptions", "require-owner", "owner"},
	} {
		c.create(`{apiVersion: kyverno.io/v2, kind: PolicyException, metadata: {name: %s, namespace: %s, labels: {%s: 2h}},
  spec: {exceptions: [{policyName: %s, ruleNames: [%q]}], match: {any: [{resources: {kinds: [Job], namespaces: [data]}}]}}}`,
			name, place[0], ttlLabel, place[1], place[2])
	}
	c.json("get exceptions").has("name=astray", "effective=no", "reason~outside the allowed namespace").
		has("name=valid", "effective=yes", "covers=Job in data", "reason~policy require-owner applies again in 1").
		has("name=orphan", "reason~no policy gone").has("name=typo", "reason~none of the policy's rules")

	const except = "except deploy/web -n storefront --policy require-owner --for 1d --reason why --yes"
	c.run(except).exits(0, "when Kyverno deletes it")
	c.run(except).exits(1, "already exists")
	c.jsonPatch(admissionDeployment,
		`[{op: replace, path: /spec/template/spec/containers/0/args, value: ["--enablePolicyException", "--exceptionNamespace=*"]}]`)
	c.run(except).exits(0, "PolicyException storefront/", "Reports will still show the failure")
	c.jsonPatch(admissionDeployment, `[{op: remove, path: /spec/template/spec/containers/0/args}]`)
	c.run(except).exits(1, "exceptions are off", "features.policyExceptions.enabled=true")
	c.json("get exceptions").count(0, "effective=yes")
}

func TestHostileTextStaysTextEverywhere(t *testing.T) {
	c := simulated(t)
	hostile := "=HYPERLINK(\"x\") \x1b[2J\x1b]0;owned\x07\u009b31m\u202e 日本語 | <b>@all</b>\nsecond " + strings.Repeat("長い", 17_000) +
		" THE-END"
	c.create(`{apiVersion: wgpolicyk8s.io/v1alpha2, kind: PolicyReport, metadata: {name: evil, namespace: default},
  scope: {kind: Pod, name: "-1+2"},
  results: [{policy: "@cmd\e[31m", rule: "+r", result: fail, message: %+q}]}`, hostile)
	for _, format := range []string{"table", "wide", "json", "yaml", "csv", "markdown"} {
		c.run("get violations -o "+format).exits(0).omits("\x1b", "\x07", "\u009b", "\u202e")
	}
	c.json("get violations").has("message=" + hostile)
	records, err := csv.NewReader(strings.NewReader(c.run("get violations -o csv").stdout)).ReadAll()
	check(t, err)
	for _, cell := range records[1] {
		if cell != "" && strings.ContainsAny(cell[:1], "=+-@") {
			t.Errorf("a spreadsheet would run %.20q", cell)
		}
	}
	c.run("get violations -o markdown").exits(0, `\| \<b\>\@all`)
	s := c.dashboard("--pane violations").see(`@cmd\x1b[31m`).press("enter").see("=HYPERLINK", "日本語").press("/", "the-end", "enter").
		see("THE-END", "2 Health")
	if strings.Contains(s.Raw(), "]0;owned\x07") {
		t.Error("an escape sequence from the cluster reached the terminal")
	}
}
