package e2e

import (
	"strings"
	"testing"
)

const mixedPolicy = `{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: mixed},
  spec: {validationFailureAction: Audit, rules: [
  {name: one, match: {resources: {kinds: [Pod]}}, validate: {failureAction: Enforce, deny: {}}},
  {name: two, match: {resources: {kinds: [Pod]}}, verifyImages: [{imageReferences: ["*"], failureAction: Enforce}]},
  {name: three, match: {resources: {kinds: [Pod]}}, validate: {deny: {}}}]}}`

func TestTheTopLevelFieldIsNotTheMode(t *testing.T) {
	c := kyverno(t)
	c.create(mixedPolicy + `
---
{apiVersion: policies.kyverno.io/v1, kind: ValidatingPolicy, metadata: {name: silent}, spec: {validations: []}}
---
{apiVersion: policies.kyverno.io/v1, kind: ValidatingPolicy, metadata: {name: offline},
  spec: {validationActions: [Deny], evaluation: {admission: {enabled: false}}}}
---
{apiVersion: policies.kyverno.io/v1, kind: NamespacedMutatingPolicy, metadata: {name: mixed, namespace: payments}, spec: {}}`)
	c.json("get policies").has("kind=ClusterPolicy", "mode=Mixed", "summary=Mixed, 2 of 3 rules enforce").
		has("name=silent", "mode=Enforce").
		has("name=offline", "inert~background only").has("namespace=payments", "mode=None")
	c.json("get policies --effective-in payments").has("name=offline", "mode=Audit")
	c.run("policy enforce mixed -n payments --yes").exits(1, "give the kind")
	c.run("policy enforce namespacedmutatingpolicy/mixed -n payments --yes").exits(1, "has no mode")

	const policy = "clusterpolicies.kyverno.io mixed"
	before := c.field(policy, "/spec")
	c.run("policy enforce mixed --yes --force").exits(0)
	c.expect(policy, "/spec", strings.Replace(before, `"Audit"`, `"Enforce"`, 1))
	c.run("policy enforce mixed --yes").exits(0, "already Enforce")
	c.run("policy audit silent --yes").exits(0)
	c.expect("validatingpolicies.policies.kyverno.io silent", "/spec/validationActions", `["Audit"]`)
}
