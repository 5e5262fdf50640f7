package e2e

import (
	"testing"
)

// celPolicy creates a ready ValidatingPolicy on Pods. The last argument is extra YAML fields of its matchConstraints.
func (c *cluster) celPolicy(name, action, constraints string) {
	c.t.Helper()
	c.create(`{apiVersion: policies.kyverno.io/v1, kind: ValidatingPolicy, metadata: {name: %s},
  spec: {validationActions: [%s], validations: [{expression: "has(object.metadata.labels)"}],
    matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE, DELETE], resources: [pods]}], %s}},
  status: {conditionStatus: {ready: true}}}`, name, action, constraints)
}

func TestPolicyInASkippedNamespaceIsInert(t *testing.T) {
	c := simulated(t)
	p := c.examined()
	c.create(`{apiVersion: kyverno.io/v1, kind: Policy, metadata: {name: system, namespace: kube-system},
  spec: {rules: [{name: check, match: {any: [{resources: {kinds: [Pod]}}]}, validate: {failureAction: Enforce, deny: {}}}]},
  status: {conditions: [{type: Ready, status: "True"}]}}`)
	c.json("get policies").has("name=system", "inert~kube-system is skipped")
	c.json("get health").says("verdict=auditing")
	p.develops("inert-policy|severity=warning|message~kube-system/system")
}

func TestPolicyMadeDuringAStuckRolloutIsInert(t *testing.T) {
	c := simulated(t)
	p := c.examined()
	c.patch(admissionDeployment, `{status: {replicas: 5, updatedReplicas: 2}}`)
	c.create(`{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: late},
  spec: {rules: [{name: check, match: {any: [{resources: {kinds: [LimitRange]}}]}, validate: {failureAction: Enforce, deny: {}}}]}}`)
	c.json("get policies").has("name=late", "inert~rollout of kyverno/kyverno-admission-controller")
	p.develops("stuck-rollout|subject~kyverno-admission-controller|fix~rollout undo")
}

func TestFailurePolicyIsThatOfTheLiveWebhook(t *testing.T) {
	c := simulated(t)
	c.podPolicy("team", "validationFailureAction: Enforce", "")
	c.json("get policies").has("failurePolicy=Fail")
	c.jsonPatch(validatingHooks, `[{op: replace, path: /webhooks/0/failurePolicy, value: Ignore}]`)
	c.json("get policies").has("failurePolicy=Ignore")
}

func TestForcedIgnoreLeavesANativePolicyAlone(t *testing.T) {
	c := simulatedSandbox(t)
	c.jsonPatch(admissionDeployment, `[{op: add, path: /spec/template/spec/containers/0/args/-, value: --forceFailurePolicyIgnore=true}]`)
	c.jsonPatch(validatingHooks,
		`[{op: replace, path: /webhooks/0/name, value: validate.kyverno.svc-ignore},
  {op: replace, path: /webhooks/0/failurePolicy, value: Ignore}]`)
	c.json("get policies").has("native=true", "failurePolicy=Fail").has("name=memory-limits", "failurePolicy=Ignore", "inert=")
}

func TestPolicyForAKindThatIsNotInstalledIsNotBypassed(t *testing.T) {
	c := simulated(t)
	c.podPolicy("team", "validationFailureAction: Enforce", "")
	c.patch(mutatingHooks, `{webhooks: []}`)
	const mutating = `{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: %s},
  spec: {rules: [{name: paint, match: {any: [{resources: {kinds: [%s]}}]}, mutate: {patchStrategicMerge: {metadata: {labels: {a: b}}}}}]},
  status: {conditions: [{type: Ready, status: "True"}]}}`
	c.create(mutating, "absent", "shop.example.com/v1/Widget")
	c.json("get health").says("verdict=enforcing")
	c.json("get policies").has("name=absent", "notes~is not installed")
	c.json("doctor").count(0, "severity=critical")
	c.create(mutating, "served", "Service")
	c.json("get health").says("verdict=bypassed", "reason~served").omits("absent")
}

func TestAPolicysOwnSelectorIsNeitherDriftNorPartial(t *testing.T) {
	c := simulated(t)
	c.patch("namespaces payments", `{metadata: {labels: {opted: in}}}`)
	c.celPolicy("opt-in", "Deny", "namespaceSelector: {matchLabels: {opted: in}}")
	c.jsonPatch(validatingHooks, `[{op: add, path: /webhooks/1/namespaceSelector/matchLabels, value: {opted: in}},
  {op: add, path: /webhooks/1/clientConfig/service/path, value: /vpol/opt-in}, {op: remove, path: /webhooks/2}]`)
	c.json("get exclusions").count(0, "status=partial").has("namespace=storefront", "status=judged")

	c.jsonPatch(validatingHooks, `[{op: remove, path: /webhooks/0}]`)
	c.patch(mutatingHooks, `{webhooks: []}`)
	c.json("get exclusions").has("namespace=payments", "status=judged").has("namespace=storefront", "reasons~no policy selects it")
	c.json("doctor").count(0, "check=selector-drift")
}

func TestModeInANamespaceThatThePolicyDoesNotReachIsNone(t *testing.T) {
	c := simulated(t)
	for name, terms := range map[string]string{
		"listed":   `match: {any: [{resources: {kinds: [Pod], namespaces: [payments]}}]}`,
		"excluded": `match: {any: [{resources: {kinds: [Pod]}}]}, exclude: {any: [{resources: {namespaces: [storefront]}}]}`,
	} {
		c.create(`{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: %s},
  spec: {rules: [{name: check, %s, validate: {failureAction: Enforce, deny: {}}}]}}`, name, terms)
	}
	c.celPolicy("labelled", "Deny", "namespaceSelector: {matchLabels: {opted: in}}")
	c.json("get policies --effective-in storefront").count(3, "mode=None").
		has("name=listed", "notes~only for the namespaces payments").
		has("name=excluded", "notes~excludes everything in storefront").
		has("name=labelled", "notes~lacks the label opted=in")
	c.json("get policies --effective-in payments").count(2, "mode=Enforce").has("name=labelled", "mode=None")
}

func TestNegatedExclusionIsShownApart(t *testing.T) {
	c := simulated(t)
	c.patch("configmaps kyverno/kyverno",
		`{data: {excludeGroups: "system:serviceaccounts:ci", excludeUsernames: "!system:serviceaccount:ci:deployer"}}`)
	c.json("get exclusions").
		says("excludedUsers=[]", "excludedGroups=[system:serviceaccounts:ci]", "judgedAnyway=[system:serviceaccount:ci:deployer]")
}

func TestFiltersAndPartialRightsDecideWhatACleanupPolicyDeletes(t *testing.T) {
	c := kyverno(t)
	c.grant("sweep", "kyverno-cleanup-controller", "",
		`{apiGroups: ["", apps], resources: [replicasets, pods], verbs: [get, list, watch, delete]}`)
	const sweeper = `{apiVersion: kyverno.io/v2, kind: %s, metadata: {name: %s, namespace: %q},
  spec: {schedule: "0 4 1 1 *", match: {any: [{resources: {kinds: [%s]}}]}}}`
	c.create(sweeper, "ClusterCleanupPolicy", "revisions", "", "ReplicaSet")
	c.create(sweeper, "CleanupPolicy", "own-pods", "kyverno", "Pod")
	c.create(sweeper, "CleanupPolicy", "two-kinds", "payments", "Pod, Secret")
	// Kyverno passes the kind as the subresource, so a filter without one protects nothing.
	c.soon("get cleanup", "name=revisions", "willDelete=yes").
		has("name=own-pods", "willDelete=no", "reason~[*/*,kyverno,*]").
		has("name=two-kinds", "willDelete=yes", "reason~secrets")
	c.patch("configmaps kyverno/kyverno", `{data: {resourceFilters: "[ReplicaSet/?*,*,*]"}}`)
	c.json("get cleanup").has("name=revisions", "willDelete=no", "reason~[ReplicaSet/?*,*,*]").has("name=own-pods", "willDelete=yes")
}
