package e2e

import (
	"encoding/csv"
	"net/http"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"
)

func TestEveryPanePrintsInEveryFormat(t *testing.T) {
	c := simulatedSandbox(t)
	for pane, text := range map[string]string{
		"health": "admission", "webhooks": "mutate.kyverno.svc-fail", "exclusions": "monitoring", "policies": "pinned-images",
		"violations": "deny-privileged", "ttl": "stress-plan", "cleanup": "stress-plan",
	} {
		items := len(c.json("get " + pane).items)
		for _, format := range []string{"table", "WIDE", "markdown"} {
			if r := c.run("get " + pane + " -o " + format).exits(0); !strings.Contains(r.stdout, text) {
				t.Errorf("want %q on stdout: %s", text, r)
			}
		}
		var fromYAML struct{ Items []map[string]any }
		check(t, yaml.Unmarshal([]byte(c.run("get "+pane+" -o yaml").exits(0).stdout), &fromYAML))
		records, err := csv.NewReader(strings.NewReader(c.run("get " + pane + " -o csv").exits(0).stdout)).ReadAll()
		check(t, err)
		if items == 0 || len(fromYAML.Items) != items || len(records) != items+1 {
			t.Errorf("%s has %d items in JSON, %d in YAML and %d CSV records", pane, items, len(fromYAML.Items), len(records))
		}
	}
	c.run("get health -o xml").exits(1, "choose table")
	c.run("get nothing").exits(1, "unknown command")
}

func TestNamespaceFlagNarrowsRowsButNotHealth(t *testing.T) {
	c := simulatedSandbox(t)
	c.json("get health -n data").says("verdict=enforcing").has("component=admission", "desired=3", "ready=3", "version=v1.19.0")
	c.json("get webhooks -n data").count(6)
	c.json("get violations -n payments").count(4).count(4, "namespace=payments")
	if l := c.json("get ttl -n sandbox-blue").count(2); l.items[0]["kind"] != "Namespace" {
		t.Errorf("the Namespace is not pinned first: %s", l.result)
	}
}

func TestVerdict(t *testing.T) {
	c := simulated(t)
	verdict := func(want string, more ...string) {
		t.Helper()
		c.json("get health").says(append(more, "verdict="+want)...).exits(0)
	}
	verdict("auditing")
	c.podPolicy("team", "validationFailureActionOverrides: [{action: Enforce, namespaces: [payments]}]", "")
	verdict("enforcing")
	c.patch(admissionDeployment, `{status: {readyReplicas: 1}}`)
	verdict("enforcing", "warnings~1 of 3")
	c.patch("clusterpolicies.kyverno.io team", `{status: {conditions: [{type: Ready, status: "False"}]}}`)
	verdict("auditing")
	c.crashAdmission()
	verdict("blocking", "reason~pods")
	c.json("get webhooks").has("name=validate.kyverno.svc-fail", "backend=down").has("configuration~ttl", "backend=ready")
	c.remove(mutatingHooks)
	c.jsonPatch(validatingHooks, `[{op: remove, path: /webhooks/1}, {op: replace, path: /webhooks/0/failurePolicy, value: Ignore}]`)
	verdict("bypassed", "reason~team")
}

func TestReadyPolicyWhoseKindNoWebhookInterceptsIsBypassed(t *testing.T) {
	c := simulated(t)
	c.podPolicy("team", "validationFailureAction: Enforce", "")
	c.jsonPatch("clusterpolicies.kyverno.io team", `[{op: add, path: /spec/rules/0/match/any/0/resources/kinds/-, value: v1/Secret}]`)
	c.json("get health").says("verdict=bypassed", "reason~secrets")
}

func TestKyvernoIsFoundUnderAnyName(t *testing.T) {
	c := bare(t)
	c.json("get health").says("verdict=absent").count(4, "installed=false").exits(0)
	deployment := `{apiVersion: apps/v1, kind: Deployment,
  metadata: {name: %s, namespace: %s, labels: {app.kubernetes.io/component: admission-controller}},
  spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: sidecar, image: "mesh:9"}, %s]}}}}`
	c.create(deployment, "autoscaler", "default", `{name: main, image: "vpa:1.2"}`)
	c.json("get health").says("verdict=absent")
	c.create(`{apiVersion: v1, kind: Namespace, metadata: {name: guard}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: acme-settings, namespace: guard}, data: {resourceFilters: "[*,default,*]"}}`)
	c.create(deployment, "acme", "guard",
		`{name: engine, image: "mirror.example.com:5000/engine:v1.11.5@sha256:`+strings.Repeat("0", 64)+`",
  env: [{name: KYVERNO_NAMESPACE}, {name: INIT_CONFIG, value: acme-settings}]}`)
	c.json("get health").has("component=admission", "namespace=guard", "version=v1.11.5").has("component=cleanup", "installed=false")
	c.json("get exclusions").has("namespace=default", "status=filtered")
}

func TestClusterWithOnlyTheNewPolicyKindsOrNoneAtAll(t *testing.T) {
	c := empty(t, plainServer)
	c.json("get health").says("verdict=absent").exits(0)
	c.json("get violations").count(0).says("caveats~no report API").exits(0)
	c.load(func(object *unstructured.Unstructured) bool {
		return isCRD(object) && !strings.HasSuffix(object.GetName(), "policies.kyverno.io") &&
			strings.Contains(object.GetName(), "wgpolicy") ||
			isCRD(object) && strings.Count(object.GetName(), ".") == 3 || isInstall(object) || object.GetKind() == "ValidatingPolicy"
	})
	c.json("get policies").count(3).has("name=no-external-ips", "mode=Enforce", "native=true").exits(0)
	c.run("policy enforce deny-privileged --yes --force").exits(0)
	c.expect("validatingpolicies.policies.kyverno.io deny-privileged", "/spec/validationActions", `["Audit","Deny"]`)
	c.json("get health").says("verdict=enforcing")
}

func TestForbiddenSourceNamesTheRightAndSparesTheOthers(t *testing.T) {
	c := sandbox(t)
	c.grant("reports", "ada", "", `{apiGroups: [wgpolicyk8s.io], resources: ["*"], verbs: [list, watch]}`)
	ada := c.as("ada", "")
	ada.soon("get violations", "policy=deny-privileged").exits(0)
	ada.json("get health").says("verdict=unknown").count(0).exits(3, "cannot list deployments (API group apps)")
	ada.json("get policies").exits(3, "cannot list clusterpolicies (API group kyverno.io)")
	ada.dashboard("").see("UNKNOWN", "deny-privileged").press("3").
		see("cannot list validatingwebhookconfigurations (API group admissionregistration.k8s.io)")
}

func TestNoClusterGivesTheCauseAndMentionsTheDemo(t *testing.T) {
	c := nowhere(t)
	c.run("get health").exits(1, "no kubeconfig", "--demo")
	c.terminal("").exits(1).see("no kubeconfig", "--demo")
	c.kubeconfig = c.write("broken", "clusters: [")
	c.run("get ttl").exits(1, "cannot read the kubeconfig", "--demo")
	closed := c.using(&rest.Config{Host: "https://user:hunter2@127.0.0.1:1", BearerToken: "x"}, "")
	closed.run("get health").exits(1, "127.0.0.1:1", "connection refused", "--demo").omits("hunter2")
	closed.terminal("").exits(1).see("connection refused", "--demo")
}

func TestExcludedHasSeveralMeanings(t *testing.T) {
	c := kyverno(t)
	for _, name := range []string{"a", "b", "c", "d"} {
		c.create(`{apiVersion: v1, kind: Namespace, metadata: {name: %s}}`, name)
	}
	c.patch("configmaps kyverno/kyverno", `{data: {resourceFilters: "[*/*,a,*] [Pod,d,*] [*, c, *]", excludeUsernames: "ci, deploy"}}`)
	for _, hook := range []string{validatingHooks + " 0", validatingHooks + " 1", validatingHooks + " 2", mutatingHooks + " 0"} {
		c.jsonPatch(hook[:len(hook)-2],
			`[{op: add, path: /webhooks/`+hook[len(hook)-1:]+`/namespaceSelector/matchExpressions/0/values/-, value: b}]`)
	}
	c.podPolicy("team", "", "")
	c.jsonPatch("clusterpolicies.kyverno.io team",
		`[{op: add, path: /spec/rules/0/exclude, value: {any: [{resources: {namespaces: [c]}}]}}]`)
	c.json("get exclusions").says("excludedUsers=[ci deploy]", "excludedGroups=[system:nodes]").
		has("namespace=a", "status=filtered", "blockedInOutage=true", "scanned=true").
		has("namespace=b", "status=skipped", "blockedInOutage=false", "drift~the ConfigMap does not").
		has("namespace=c", "status=judged", "blockedInOutage=true", "excludedByPolicies=[team]").
		has("namespace=d", "status=partial")

	c.patch(mutatingHooks, `{webhooks: []}`)
	c.patch(validatingHooks, `{webhooks: []}`)
	selector := `{"namespaceSelector": {"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "NotIn",
  "values": ["c"]}]}}`
	c.patch("configmaps kyverno/kyverno", `{data: {webhooks: '%s'}}`, selector)
	c.json("get exclusions").has("namespace=c", "status=skipped").has("namespace=b", "status=judged")
	c.patch("configmaps kyverno/kyverno", `{data: {webhooks: '[%s]'}}`, selector)
	c.json("get exclusions").has("namespace=c", "status=judged")
	c.runVersion(admissionDeployment, "v1.13.0")
	c.json("get exclusions").has("namespace=c", "status=skipped")
}

const openReports = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: reports.openreports.io},
  spec: {group: openreports.io, scope: Namespaced, names: {kind: Report, plural: reports},
    versions: [{name: v1alpha1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`

func TestResultsFromBothReportGroupsAreNotCountedTwice(t *testing.T) {
	c := empty(t, plainServer).load(isCRD)
	c.create(openReports)
	for _, pod := range []string{"same", "mended"} {
		c.failing("Pod", "default", pod, "team", "check", time.Hour)
	}
	for pod, result := range map[string]string{"same": "fail", "mended": "pass"} {
		c.create(`{apiVersion: openreports.io/v1alpha1, kind: Report, metadata: {name: %s, namespace: default},
  scope: {apiVersion: v1, kind: Pod, namespace: default, name: %[1]s},
  results: [{source: kyverno, policy: team, rule: check, result: %s, timestamp: {seconds: %d}}]}`, pod, result, time.Now().Unix())
	}
	c.create(`{apiVersion: openreports.io/v1alpha1, kind: Report, metadata: {name: scan, namespace: default}, source: scanner,
  results: [{policy: CVE-1, result: error, severity: critical,
  resources: [{apiVersion: v1, kind: Pod, name: one}, {apiVersion: v1, kind: Pod, name: two}]}]}`)
	l := c.json("get violations").count(3).has("name=same").count(2, "source=scanner", "namespace=default")
	if l.items[2]["name"] != "same" {
		t.Errorf("the worst does not come first: %s", l.result)
	}
}

func TestCountdownsRunOnTheServersClock(t *testing.T) {
	c := kyverno(t)
	c.expiring("default", "notes", time.Now().UTC().Add(-time.Hour).Format("2006-01-02T150405Z"))
	behind, p := c.proxied()
	p.set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(datedWriter{w, -3 * time.Hour}, r)
	})
	c.json("get ttl").has("name=notes", "state=expired")
	behind.json("get ttl").has("name=notes", "state=active")
	behind.run("ttl prune -A --yes").exits(0, "Nothing to do")
	c.alive(true, "configmaps default/notes")
}

type datedWriter struct {
	http.ResponseWriter
	offset time.Duration
}

func (w datedWriter) WriteHeader(code int) {
	w.Header().Set("Date", time.Now().Add(w.offset).UTC().Format(http.TimeFormat))
	w.ResponseWriter.WriteHeader(code)
}
