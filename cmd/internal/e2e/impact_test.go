package e2e

import (
	"testing"
)

func (c *cluster) workload(object string) { c.create("%s", workloadYAML(object)) }

// needRegistry makes the rule of a podPolicy one that only Kyverno can judge.
func (c *cluster) needRegistry(policy string) {
	c.jsonPatch("clusterpolicies.kyverno.io "+policy, `[
  {op: add, path: /spec/rules/0/context, value: [{name: image, imageRegistry: {reference: registry.example.com/base}}]},
  {op: replace, path: /spec/rules/0/validate/pattern/metadata/labels/team, value: "{{ image.configData.config.User }}"}]`)
}

func TestImpactThatKytopCannotJudgeIsUnknownUntilTheScanIsWhole(t *testing.T) {
	c := simulated(t)
	c.workload("Deployment payments/api api")
	c.workload("Deployment payments/web web")
	c.podPolicy("team", "", "")
	c.json("policy impact team --fail-on any").says("coverage=known").count(2, "effect=pods").exits(2, "judged the objects itself")
	c.needRegistry("team")
	c.json("policy impact team --fail-on any").says("coverage=unknown").exits(3)
	c.failing("Deployment", "payments", "api", "team", "autogen-check", 0)
	c.json("policy impact team").says("coverage=unknown").has("name=api").exits(0, "Deployment payments/web")
	c.failing("Deployment", "payments", "web", "team", "autogen-check", 0)
	c.json("policy impact team --fail-on any").says("coverage=known").count(2, "effect=pods").exits(2)

	c.run("except deploy/web -n payments --policy team --for 1d --reason agreed --yes").exits(0)
	c.json("policy impact team").says("coverage=known").count(1).has("name=api")
}

func TestCoverageIsPerRuleAndEffectsFollowAllowExistingViolations(t *testing.T) {
	c := kyverno(t)
	const pattern = `pattern: {metadata: {labels: {team: "?*"}}}`
	c.create(`{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: team}, spec: {rules: [
  {name: lenient, match: {any: [{resources: {kinds: [Deployment]}}]}, validate: {%[1]s}},
  {name: strict, match: {any: [{resources: {kinds: [StatefulSet]}}]}, validate: {allowExistingViolations: false, %[1]s}},
  {name: on-update, match: {any: [{resources: {kinds: [DaemonSet], operations: [UPDATE]}}]}, validate: {%[1]s}}]},
  status: {conditions: [{type: Ready, status: "True"}]}}`, pattern)
	c.failing("Deployment", "payments", "api", "team", "lenient", 0)
	c.failing("StatefulSet", "payments", "db", "team", "strict", 0)
	c.json("policy impact team").says("coverage=unknown").has("name=api", "effect=recreation").has("name=db", "effect=updates").
		exits(0, "rule on-update")
	c.json("policy impact team --rule lenient").says("coverage=known").count(1)
	c.run("policy enforce team --rule lenient --dry-run").exits(0, "only if made anew").omits("cannot be changed")
}

func TestTheWebhooksSelectorsAndConditionsDecideTheImpact(t *testing.T) {
	c := simulated(t)
	c.podPolicy("team", "", "")
	c.failing("Pod", "payments", "api", "team", "check", 0)
	c.failing("Pod", "storefront", "web", "team", "check", 0)
	c.json("policy impact team").says("coverage=known").count(2)
	c.jsonPatch(validatingHooks, `[{op: add, path: /webhooks/0/namespaceSelector/matchExpressions/0/values/-, value: storefront}]`)
	c.json("policy impact team").says("coverage=known").count(1).has("name=api")
	c.jsonPatch(validatingHooks,
		`[{op: add, path: /webhooks/0/matchConditions, value: [{name: not-ci, expression: "request.userInfo.username != 'ci'"}]}]`)
	c.json("policy impact team").says("coverage=unknown").exits(0, "not-ci")
}
