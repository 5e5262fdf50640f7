package e2e

import (
	"strings"
	"testing"
)

const triedWorkload = `# Source: shop/templates/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: a, image: "web:1", resources: {limits: {cpu: 0.5}}}]}}
`

// nativeRule is a ValidatingAdmissionPolicy on one core resource.
func (c *cluster) nativeRule(name, resource, expression, action string) {
	c.create(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: %[1]s},
  spec: {matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [%[2]s]}]},
  validations: [{expression: %[3]q, message: not allowed}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: %[1]s},
  spec: {policyName: %[1]s, validationActions: [%[4]s]}}`, name, resource, expression, action)
}

func TestTryTellsWhoRefusesAndChangesNothing(t *testing.T) {
	c := bare(t)
	c.create(`{apiVersion: v1, kind: ConfigMap, metadata: {name: old, namespace: default}, data: {bad: "1"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: old, namespace: default}, stringData: {key: stored-value}}`)
	c.write("chart/web.yaml", triedWorkload)
	c.json("try -f chart --readonly").count(2, "outcome=admitted", "mutations=[]", "operation=CREATE").has("templateOf=Deployment/web").exits(0)
	c.nativeRule("no-pods", "pods", "false", "Deny")
	c.nativeRule("no-bad-key", "configmaps", "!has(object.data) || !('bad' in object.data)", "Deny")
	c.nativeRule("careful", "services", "false", "Warn")
	c.write("chart/rest.yaml", `
{apiVersion: v1, kind: ConfigMap, metadata: {name: old}, data: {good: "1"}}
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Secret, metadata: {name: old}, stringData: {key: typed-value}, typo: 1}
---
{apiVersion: v1, kind: Namespace, metadata: {name: fresh}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: inside, namespace: fresh}}
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com}, spec: {group: example.com,
  scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}
---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}
`)
	c.soon("try -f chart", "kind=Service", "warnings~not allowed", "mutations=[]")
	c.soon("try -f chart", "kind=Pod", "outcome=denied", "by=native-policy", "denials~policy:no-pods").
		has("kind=Deployment", "outcome=admitted").
		has("kind=ConfigMap", "name=old", "operation=UPDATE", "outcome=admitted").
		has("kind=Secret", "outcome=error", "by=schema", `message~unknown field "typo"`).
		has("name=inside", "outcome=error", "message~Namespace fresh is only in the same input").
		has("kind=Widget", "outcome=error", "message~CRD widgets.example.com is only in the same input").
		exits(2).omits("-value", "c3RvcmVk", "dHlwZWQ")
	c.soon("try cm/old", "outcome=denied", "operation=CREATE").exits(2)
	c.alive(false, "deployments.apps default/web", "namespaces fresh")
	c.expect("configmaps default/old", "/data", `{"bad":"1"}`)
	c.as("nobody", "default").json("try -f chart/web.yaml").count(1).has("outcome=error", "by=rbac").exits(3)
	c.run("try -f missing.yaml").exits(1, "no such file")
	piped := c.command("try", "-f", "-")
	piped.Stdin = strings.NewReader("\ufeff" + strings.ReplaceAll(triedWorkload, "\n", "\r\n"))
	if output, _ := piped.Output(); piped.ProcessState.ExitCode() != 2 || !strings.Contains(string(output), "a Pod of Deployment default/web") {
		t.Errorf("from a pipe: %s", output)
	}
}

func TestFromAViolationToItsExceptionAndItsEnd(t *testing.T) {
	c := sandbox(t)
	const explain = "explain deploy/web -n storefront --all"
	c.json(explain).has("policy=require-owner", "applies=yes", "mode=Audit", "result=fail").has("policy=no-external-ips", "applies=no")
	c.json(explain+" --as node-1 --as-group system:nodes").count(0, "applies=yes", "mode=Audit").exits(0)
	c.json("get violations --per-workload -n storefront").has("name=web", "policy=require-owner", "results=5")
	c.run("policy enforce require-owner --except-for 2h --reason agreed --yes").exits(0, "4 of 4 changes done")
	c.json(explain).has("policy=require-owner", "applies=no", "mode=Enforce", "reason~excepted by policy-exceptions/storefront-web-require")
	name := c.json("get exceptions").matching("covers=Deployment storefront/web with its ReplicaSets and Pods")[0]["name"].(string)
	c.run("except renew "+name+" --for 1h --yes").exits(1, "must end after")
	c.run("except renew "+name+" --for 3d --yes").exits(0, "changed")
	c.run("except revoke policy-exceptions/"+name+" --yes").exits(0, "deleted")
	c.json(explain).has("policy=require-owner", "applies=yes")
	c.run("undo --yes").exits(0, "created")
	c.json(explain).has("policy=require-owner", "applies=no")
	c.json("get denials --per-workload").has("kind=Deployment", "name=checkout", "count=7")
	c.json("get denials").count(7, "kind=Pod", "workload=Deployment/checkout")
}

func TestThePrintedBackgroundRoleMendsAGenerateRule(t *testing.T) {
	c := sandbox(t)
	c.json("get updaterequests").says("total=3").has("policy=pull-secret", "state=Pending", "count=3", "missingRight=get, create on secrets")
	c.create("%s", c.run("rbac background").exits(0).stdout)
	c.soon("get updaterequests", "policy=pull-secret", "missingRight=")
	c.run("get updaterequests").exits(0, "granted since")
	c.run("rbac background").exits(0, "has every right")
}
