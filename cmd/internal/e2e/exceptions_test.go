package e2e

import (
	"strings"
	"testing"
)

const celException = "policyexceptions.policies.kyverno.io policy-exceptions/"

func TestExceptionThatErrorsOnADeleteIsFoundAndMended(t *testing.T) {
	c := kyverno(t)
	c.celPolicy("labels", "Deny", "")
	c.workload("Pod payments/api a")
	p := c.examined()
	c.run("except pod/api -n payments --policy labels --for 1d --reason agreed --yes").exits(0)
	c.json("doctor").count(0, "check=exception-errors")
	// This is the condition that the released kytop wrote.
	c.create(`{apiVersion: policies.kyverno.io/v1, kind: PolicyException,
  metadata: {name: old, namespace: policy-exceptions, annotations: {kytop/target: Pod payments/web}},
  spec: {policyRefs: [{kind: ValidatingPolicy, name: labels}], matchConditions: [{name: old,
    expression: 'object != null && request.namespace == "payments" && ((request.kind.kind == "Pod" && has(object.metadata.name) && object.metadata.name == "web"))'}]}}`)
	c.follow(p.develops("exception-errors|severity=critical|subject~old"), "exception-errors")
	c.json("doctor").count(0, "check=exception-errors")
}

func TestExceptAndItsUndoMakeKyvernoReloadANamespacedPolicy(t *testing.T) {
	c := kyverno(t)
	const policy, reloaded = "namespacedvalidatingpolicies.policies.kyverno.io payments/labels", "/metadata/annotations/kytop~1reloaded"
	c.create(`{apiVersion: policies.kyverno.io/v1, kind: NamespacedValidatingPolicy, metadata: {name: labels, namespace: payments},
  spec: {validationActions: [Deny], validations: [{expression: "false"}],
    matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}}}`)
	c.workload("Pod payments/api a")
	const except = "except pod/api -n payments --policy labels --for 1d --reason agreed"
	c.run(except+" --dry-run").exits(0, "After the expiry it goes on exempting")
	c.expect(policy, reloaded, "")
	c.run(except + " --yes").exits(0)
	started := c.field(policy, reloaded)
	c.run("undo --yes").exits(0)
	if ended := c.field(policy, reloaded); started == "" || ended == started {
		t.Fatalf("the annotation was %q and is %q", started, ended)
	}

	c.run(except + " --yes").exits(0)
	p := c.examined()
	c.remove(celException + c.json("get exceptions").items[0]["name"].(string))
	c.follow(p.develops("exception-outlived|message~payments/labels"), "exception-outlived")
	c.json("doctor").count(0, "check=exception-outlived")
}

func TestExceptionMustNameTheGeneratedRule(t *testing.T) {
	c := simulated(t)
	c.podPolicy("team", "", "")
	for _, kind := range []string{"Deployment", "Pod"} {
		c.create(`{apiVersion: kyverno.io/v2, kind: PolicyException, metadata: {name: %s, namespace: policy-exceptions},
  spec: {exceptions: [{policyName: team, ruleNames: [check]}], match: {any: [{resources: {kinds: [%s], names: ["web*"]}}]}}}`,
			strings.ToLower(kind), kind)
	}
	c.json("get exceptions").has("name=deployment", "effective=no", "reason~autogen-check").
		has("name=pod", "effective=yes", "reason~would still be refused")
}
