package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
)

const (
	unprivilegedPods = `{apiVersion: policies.kyverno.io/v1, kind: ValidatingPolicy, metadata: {name: unprivileged}, spec: {validationActions: [Audit],
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}]},
  validations: [{expression: "object.spec.containers.all(c, !c.?securityContext.?runAsUser.hasValue() || c.securityContext.runAsUser == 1000)"}]}}`
	rootProxy = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: payments, labels: {team: shop}}, spec: {selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: app}, {name: proxy, image: proxy, securityContext: {runAsUser: 0}}]}}}}`
	runsAsRoot = "path:spec.template.spec.containers[proxy].securityContext.runAsUser value:0"
)

func TestAPolicyIsPlannedWithoutBeingInstalled(t *testing.T) {
	c := kyverno(t)
	c.create(rootProxy)
	c.workload("Deployment payments/api api")
	c.write("policies/new.yaml", "\ufeff"+strings.ReplaceAll(unprivilegedPods, "\n", "\r\n"))
	c.json("policy impact -f policies --readonly --fail-on new").says("coverage=known").count(1).
		has("name=web", "change=new", "policy=unprivileged", "fields~"+runsAsRoot).exits(2)
	c.run("policy impact -f policies -o markdown").exits(0, "unprivileged: 1 workload newly fails.", "| new |")
	c.alive(false, "validatingpolicies.policies.kyverno.io unprivileged")
	c.run("try -f policies").exits(0, "kytop policy impact -f")

	c.create(unprivilegedPods)
	c.json("policy impact -f policies --fail-on new").has("name=web", "change=same").exits(0)
	c.json("policy impact -f policies --fail-on any").exits(2)
	c.write("policies/new.yaml", strings.Replace(unprivilegedPods, "== 1000", "== 0", 1))
	c.json("policy impact -f policies --fail-on any").has("name=web", "change=fixed").exits(0)
	c.write("policies/new.yaml", strings.Replace(unprivilegedPods, "object.spec.c", "http.Get('https://example.com').ok == true || object.spec.c", 1))
	c.json("policy impact -f policies --fail-on new").says("coverage=unknown").count(0).exits(3)
	c.as("nobody", "default").run("policy impact -f policies").exits(3).omits("no workload fails")
	c.run("policy impact unprivileged -f policies").exits(1, "either")
}

func TestTheTicketsPatchMendsTheWorkload(t *testing.T) {
	c := kyverno(t)
	c.create(`{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: user}, status: {conditions: [{type: Ready, status: "True"}]},
  spec: {rules: [{name: check, match: {any: [{resources: {kinds: [Pod]}}]}, validate: {pattern: {spec: {containers: [{=(securityContext): {runAsUser: 1000}}]}}}}]}}`)
	c.write("web.yaml", rootProxy)
	c.json("try -f web.yaml").has("kind=Deployment", "outcome=admitted", "violations~"+runsAsRoot, "violations~rule:check").exits(0)
	c.run("try -f web.yaml --fail-on audit").exits(2, "violates user, rule check (Audit)")
	c.create(rootProxy)
	c.failing("Deployment", "payments", "web", "user", "autogen-check", 0)
	c.json("explain deploy/web -n payments").has("policy=user", "result=fail", "fields~"+runsAsRoot)

	ticket := c.run("get violations --filter label:team=shop -o markdown").exits(0, "### What to change")
	patch := regexp.MustCompile(`kubectl --context=test patch deployments.apps/web -n payments --type=json -p '(.*)'`).FindStringSubmatch(ticket.stdout)
	if patch == nil {
		t.Fatalf("there is no patch: %s", ticket)
	}
	c.jsonPatch("deployments.apps payments/web", patch[1])
	c.json("explain deploy/web -n payments").has("policy=user", "result=fail", "standing~mended", "fields=[]")
	c.run("try deploy/web -n payments --fail-on audit").exits(0)
}

func TestViolationsHaveAnOwnerAndAPast(t *testing.T) {
	c := simulated(t)
	c.podPolicy("team", "", "")
	c.create(rootProxy)
	c.workload("Deployment payments/api api")
	c.workload("Deployment kube-system/dns dns")
	c.patch("namespaces payments", "{metadata: {labels: {team: finance}}}")
	c.failing("Deployment", "payments", "web", "team", "autogen-check", 0)
	c.failing("Deployment", "payments", "api", "team", "autogen-check", 0)
	c.json("get violations --filter label:team=shop").count(1).has("name=web")
	c.json("get violations --filter label:team=finance").count(1).has("name=api")
	c.run("get violations --filter label:team=shopp --fail-on low").exits(1, "has the label team=shopp")
	c.run("get violations --by owner").exits(1, "ownerLabel")
	c.write("config/kytop/config.yaml", "ownerLabel: team")
	for _, by := range []string{"owner", "label:team", "Label:team"} {
		c.run("get violations --by "+by).exits(0, "finance", "shop")
	}

	c.write("before.json", c.json("get violations").stdout)
	c.json("get violations --since before.json --fail-on low").count(2, "change=same").exits(0)
	c.remove("policyreports.wgpolicyk8s.io payments/deployment-api-team")
	c.failing("Deployment", "kube-system", "dns", "team", "autogen-check", 0)
	c.json("get violations --since before.json --fail-on low").says("new=1", "fixed~name:api").has("name=dns", "change=new").exits(2)
	c.run("get violations --since before.json --fail-on low -n payments").exits(0, "0 new violations, 1 fixed, 1 as before")
	c.json("get violations", "--filter", "note:never").count(1).has("name=dns")
	c.write("groups.json", c.json("get violations --by policy").stdout)
	c.run("get violations --since groups.json").exits(1, "without --by")
}

func TestAnOldRevisionFailsNoGate(t *testing.T) {
	c := simulated(t)
	c.podPolicy("team", "", "")
	c.workload("Deployment payments/web web")
	c.workload("ReplicaSet payments/web-1 web")
	c.patch("replicasets.apps payments/web-1",
		"{metadata: {ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true, uid: u}]}, spec: {replicas: 0}}")
	c.failing("ReplicaSet", "payments", "web-1", "team", "autogen-check", 0)
	c.failing("Deployment", "payments", "web", "team", "autogen-check", 0)
	c.jsonPatch("policyreports.wgpolicyk8s.io payments/deployment-web-team", "[{op: replace, path: /results/0/result, value: pass}]")
	c.json("get violations --fail-on low").has("oldRevision=true").exits(0)
	c.json("get violations --by policy --fail-on low").count(0).exits(0)
	c.json("get policies").has("name=team", "violations=0")
	c.patch("replicasets.apps payments/web-1", "{spec: {replicas: 1}}")
	c.json("get violations --fail-on low").exits(2)
}

// compareEvaluator has kytop judge the objects by the old policies and by the new, and takes the CLI's word on which of them fail.
func (c *cluster) compareEvaluator(pairs convertedPairs, objects []generatedObject, failed map[string]map[string]bool) {
	c.t.Helper()
	c.create(generatedNamespaces)
	for _, object := range objects {
		c.create("%s", object.manifest)
	}
	for _, policies := range []map[string]string{pairs.old, pairs.new} {
		planned := c.json("policy impact -f " + c.write("planned.yaml", documents(policies)))
		var answer struct {
			Policies []struct{ Policy, Coverage string }
		}
		check(c.t, json.Unmarshal([]byte(planned.stdout), &answer))
		fails, known := map[string]bool{}, 0
		for _, item := range planned.items {
			fails[fmt.Sprint(item["policy"], item["name"])] = true
		}
		for _, p := range answer.Policies {
			if p.Coverage == "known" {
				known++
			}
			for _, object := range objects {
				if own := fails[p.Policy+object.name]; own != failed[object.String()][p.Policy] && (own || p.Coverage == "known") {
					c.t.Errorf("kytop finds that %s fails it: %t\n%s", p.Policy, own, object.manifest)
				}
			}
		}
		// A quarter of the generated rules are about UPDATE or DELETE, which no scan can judge.
		if c.t.Logf("The evaluator decides all objects under %d of %d policies.", known, len(policies)); known*3 < len(policies)*2 {
			c.t.Errorf("that is too few: %s", planned.stdout[strings.Index(planned.stdout, `"policies"`):])
		}
	}
}
