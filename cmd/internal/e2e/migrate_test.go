package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	oldOwner       = "clusterpolicies.kyverno.io require-owner"
	ownerSuccessor = "validatingpolicies.policies.kyverno.io require-owner"
)

// loadShadows does what Kyverno does on loading new policies.
func (c *cluster) loadShadows(names ...string) {
	c.jsonPatch(validatingHooks, `[{op: add, path: /webhooks/1/rules/0/resources/-, value: replicationcontrollers}]`)
	for _, name := range names {
		c.patch("validatingpolicies.policies.kyverno.io "+name, "{status: {conditionStatus: {ready: true}}}")
	}
}

func TestAWholeClusterInThreeCommands(t *testing.T) {
	c := sandbox(t)
	c.as("nobody", "default").run("policy convert --all --shadow --yes").exits(3, "incomplete: clusterpolicies.kyverno.io")
	c.run("policy cutover require-owner --all").exits(1, "either one NAME or --all")
	c.celPolicy("memory-limits", "Audit", "")
	c.run("policy convert --all --shadow --yes").exits(1, "ValidatingPolicy memory-limits exists already", "ValidatingPolicy require-owner created")
	c.run("policy convert require-owner --shadow --yes").exits(0, "Nothing to do")

	c.json("policy compare --all").
		has("name=require-owner", "result=unknown", "agree=<nil>").
		has("name=signed-images", "result=not compared", "reason~Write one by hand").
		// No Kyverno runs here, so the old rule adds nothing.
		has("name=default-labels", "result=differ").
		has("name=completed-pods", "result=agree", "differ=0").exits(3)
	c.remove("clusterpolicies.kyverno.io default-labels", "mutatingpolicies.policies.kyverno.io default-labels",
		"clusterpolicies.kyverno.io pull-secret", "generatingpolicies.policies.kyverno.io pull-secret")
	c.run("policy cutover --all --yes").exits(0, "ClusterCleanupPolicy completed-pods deleted", "require-owner: It is unknown whether they agree")
	c.alive(true, oldOwner, "deletingpolicies.policies.kyverno.io completed-pods")

	c.loadShadows("require-owner", "pinned-images-require-tag", "pinned-images-forbid-latest")
	c.run("policy cutover --all --yes --force --readonly").exits(1, "read-only")
	c.run("policy cutover --all --yes --force").exits(0, "Cut over: 2 policies.", "got the same answer", "signed-images: ")
	c.alive(false, oldOwner, "clusterpolicies.kyverno.io pinned-images")
	c.run("policy cutover require-owner --yes").exits(0, "is gone already")
}

// A native policy stands in for a successor that refuses what the old policy never judged.
func TestACutoverIsTakenBackWhenABystanderIsRefused(t *testing.T) {
	c := sandbox(t)
	c.run("policy convert require-owner --shadow --yes").exits(0)
	c.loadShadows("require-owner")
	c.create(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: follows}, spec: {
  paramKind: {apiVersion: policies.kyverno.io/v1, kind: ValidatingPolicy},
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [pods]}]},
  validations: [{expression: "params.spec.failurePolicy == 'Ignore'", message: no Pod may go}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: follows},
  spec: {policyName: follows, validationActions: [Deny], paramRef: {name: require-owner, parameterNotFoundAction: Allow}}}`)
	t.Cleanup(func() {
		c.remove("validatingadmissionpolicybindings.admissionregistration.k8s.io follows", "validatingadmissionpolicies.admissionregistration.k8s.io follows")
	})
	// The server refuses everything until it has found the parameter's type.
	mayGo := func(want bool) {
		pods, name := c.find("pods sandbox-blue/shell")
		eventually(t, func() string {
			err := pods.Delete(t.Context(), name, metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}})
			if want && err != nil || !want && !strings.Contains(fmt.Sprint(err), "no Pod may go") {
				return fmt.Sprint("the delete ends in ", err)
			}
			return ""
		})
	}
	c.patch(ownerSuccessor, "{spec: {failurePolicy: Fail}}")
	mayGo(false)
	c.patch(ownerSuccessor, "{spec: {failurePolicy: Ignore}}")
	mayGo(true)

	c.run("policy cutover require-owner --yes --force").
		exits(1, "DELETE of Pod ", "was admitted, and is now denied by follows (no Pod may go)", "Everything is back as it was")
	c.alive(true, oldOwner)
	c.expect(ownerSuccessor, "/spec/failurePolicy", "Ignore")
}

func TestASuccessorThatIsNotReadyHasANoteAFindingAndARole(t *testing.T) {
	c := kyverno(t)
	c.grant("reads-ingresses", "kyverno-reports-controller", "", `{apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [get, list, watch]}`)
	c.create(`{apiVersion: policies.kyverno.io/v1, kind: ValidatingPolicy, metadata: {name: addresses},
  spec: {validations: [{expression: "true"}],
    matchConstraints: {resourceRules: [{apiGroups: [networking.k8s.io], apiVersions: [v1], operations: [UPDATE], resources: [ingresses, ingresses/status]}]}},
  status: {conditionStatus: {ready: false}}}`)
	c.soon("get policies", "name=addresses", "notes~may not read ingresses/status.networking.k8s.io (see kytop rbac reports)")
	c.json("doctor").has("check=reports-rights", "subject=ingresses/status.networking.k8s.io", "message~Not ready for that reason: 1 policy")
	c.create("%s", c.run("rbac reports").exits(0).stdout)
	eventually(t, func() string { return c.run("rbac reports").stdout })
	c.json("doctor").count(0, "check=reports-rights")
}

func TestAShadowsResultsAreNoViolations(t *testing.T) {
	c := nowhere(t)
	before := len(c.json("--demo get violations").items)
	c.json("--demo=migration get violations").count(before).count(0, "policy=require-owner", "source=KyvernoValidatingPolicy")
	c.run("--demo=migration get violations").exits(0, "The results of 1 shadow are left out")
	c.run("--demo=migration policy convert require-owner --shadow --dry-run").exits(0, "Nothing to do")
	c.json("--demo=migration policy impact require-owner").says("coverage=known")
}

func TestGeneratedObjectsOutliveACutoverOnLiveKyverno(t *testing.T) {
	c := live(t)
	if !strings.HasSuffix(c.servedCEL(), "/v1") && !strings.HasSuffix(c.servedCEL(), "/v1beta1") {
		t.Skip("this Kyverno has no GeneratingPolicy")
	}
	check(t, c.install(`{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: badge}, spec: {rules: [{name: copy,
  match: {any: [{resources: {kinds: [ServiceAccount], names: [badged]}}]},
  generate: {apiVersion: v1, kind: ConfigMap, name: badge, namespace: gen-dev, synchronize: true, data: {data: {a: b}}}}]}}`))
	c.settle()
	check(t, c.install(`{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: gen-dev, name: badged}}`))
	const generated = "configmaps gen-dev/badge"
	var uid string
	eventually(t, func() string {
		if uid = c.field(generated, "/metadata/uid"); uid == "" {
			return "nothing is generated"
		}
		return ""
	})
	check(t, c.install(`{apiVersion: policies.kyverno.io/v1, kind: GeneratingPolicy,
  metadata: {name: badge, annotations: {kytop/converted-from: ClusterPolicy/badge, kytop/converted-rule: copy}}, spec: {
  evaluation: {synchronize: {enabled: true}}, matchConditions: [{name: own, expression: "request.name == 'badged'"}],
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [serviceaccounts]}]},
  generate: [{expression: "generator.Apply('gen-dev', [{'apiVersion': dyn('v1'), 'kind': dyn('ConfigMap'), 'metadata': dyn({'name': 'badge'})}])"}]}}`))
	c.run("policy cutover badge --yes --force").exits(0, "what it has generated: 1 ConfigMap.")
	// Nothing shows that Kyverno has decided against a delete.
	time.Sleep(5 * time.Second)
	c.expect(generated, "/metadata/uid", uid)
	c.run("undo --yes").exits(0)
	c.expect(generated, "/metadata/uid", uid)
}
