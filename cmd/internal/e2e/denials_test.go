package e2e

import (
	"testing"
	"time"
)

// blocked creates the Event that Kyverno writes about a Pod for each policy that it failed, once for each webhook call.
func (c *cluster) blocked(event, kind, policy, pod string) {
	c.t.Helper()
	apiVersion := map[string]string{"ClusterPolicy": "kyverno.io/v1", "ValidatingPolicy": "policies.kyverno.io/v1beta1"}[kind]
	c.create(`{apiVersion: v1, kind: Event, metadata: {name: %s, namespace: default}, type: Warning, reason: PolicyViolation,
  action: Resource Blocked,
  lastTimestamp: %q, involvedObject: {apiVersion: %s, kind: %s, name: %s},
  related: {apiVersion: v1, kind: Pod, namespace: payments, name: %s},
  message: "Pod payments/%[6]s: fail (blocked); It needs labels."}`, event, time.Now().Format(time.RFC3339), apiVersion, kind, policy, pod)
}

func TestOnlyWhatWasRefusedIsListedAndOnlyOnce(t *testing.T) {
	c := simulated(t)
	c.celPolicy("audits", "Audit", "")
	c.celPolicy("denies", "Deny", "")
	c.workload("Pod payments/admitted a")
	c.blocked("a", "ValidatingPolicy", "audits", "admitted")
	c.blocked("b", "ValidatingPolicy", "audits", "refused")
	c.blocked("c", "ValidatingPolicy", "denies", "refused")
	c.blocked("d", "ValidatingPolicy", "denies", "refused")
	c.json("get denials").count(1).has("name=refused", "policy=denies", "count=1").exits(0, "leave an Event only when they refuse a controller")

	c.run("policy audit denies --yes").exits(0)
	c.json("get denials").count(1).has("name=refused", "policy=denies")

	c.podPolicy("team", "validationFailureAction: Enforce", "")
	c.blocked("e", "ClusterPolicy", "team", "other")
	c.blocked("f", "ClusterPolicy", "team", "other")
	c.json("get denials").count(2).has("name=other", "policy=team", "refused=yes")
}

func TestMutationThatErrorsIsNotHarmless(t *testing.T) {
	c := kyverno(t)
	c.create(`{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: stamp},
  spec: {rules: [{name: add, match: {any: [{resources: {kinds: [Pod]}}]},
  mutate: {patchStrategicMerge: {metadata: {labels: {a: "{{request.object.spec.missing}}"}}}}}]},
  status: {conditions: [{type: Ready, status: "True"}]}}`)
	c.json("get policies").has("notes=[refuses a request if its mutation errors]")
	p := c.examined()
	c.failing("Pod", "payments", "api", "stamp", "add", 0)
	c.jsonPatch("policyreports.wgpolicyk8s.io payments/pod-api-stamp", `[{op: replace, path: /results/0/result, value: error}]`)
	c.follow(p.develops("mutation-errors|message~refuses each request"), "mutation-errors")
	c.expect("clusterpolicies.kyverno.io stamp", "/spec/failurePolicy", "Ignore")
}

func TestAnUnappliedMutationIsNoViolation(t *testing.T) {
	c := simulated(t)
	c.failing("Pod", "payments", "api", "team", "check", 0)
	c.failing("Pod", "payments", "web", "stamp", "add", 0)
	c.jsonPatch("policyreports.wgpolicyk8s.io payments/pod-web-stamp",
		`[{op: replace, path: /results/0/source, value: KyvernoMutatingPolicy}]`)
	c.dashboard("--pane violations").see("1 failing workload · 1 not mutated yet").press("?").see("That is no violation")
}
