package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// follow runs the kubectl commands that a check's findings print, but for those that only read.
func (c *cluster) follow(findings listing, check string) {
	c.t.Helper()
	ran := false
	for _, finding := range findings.matching("check=" + check) {
		for line := range strings.Lines(finding["fix"].(string)) {
			if !strings.HasPrefix(line, "kubectl ") || strings.Contains(line, "kubectl get ") {
				continue
			}
			shell := exec.Command("sh", "-c", line)
			shell.Env = append(c.command().Env, "PATH="+os.Getenv("KUBEBUILDER_ASSETS")+":"+os.Getenv("PATH"))
			if output, err := shell.CombinedOutput(); err != nil {
				c.t.Fatalf("%s: %v: %s", line, err, output)
			}
			ran = true
		}
	}
	if !ran {
		c.t.Fatalf("%s prints no command: %s", check, findings.result)
	}
}

func TestScaledToZeroIsMendedByScaling(t *testing.T) {
	c := kyverno(t)
	c.podPolicy("team", "validationFailureAction: Enforce", "")
	p := c.examined()
	c.patch(admissionDeployment, `{spec: {replicas: 0}}`)
	c.patch(admissionDeployment, `{status: {replicas: 0, readyReplicas: 0, availableReplicas: 0, updatedReplicas: 0}}`)
	c.remove(validatingHooks, mutatingHooks, policyHooks)
	findings := p.develops("bypassed|message~scaled to zero|fix~webhooks come back", "replicas|message~scaled to zero")
	findings.omits("rollout restart", "kubectl logs")
	c.follow(findings, "bypassed")
	c.expect(admissionDeployment, "/spec/replicas", "3")
}

func TestWebhooksManagedByHandAreNotMendedByARestart(t *testing.T) {
	c := simulated(t)
	c.celPolicy("labels", "Deny", "")
	p := c.examined()
	c.jsonPatch(admissionDeployment, `[{op: add, path: /spec/template/spec/containers/0/args/-, value: --autoUpdateWebhooks=false}]`)
	c.jsonPatch(validatingHooks,
		`[{op: remove, path: /webhooks/2}, {op: remove, path: /webhooks/1}, {op: remove, path: /webhooks/0/namespaceSelector}]`)
	p.develops("bypassed|message~--autoUpdateWebhooks=false|fix~never updates them", "manual-webhooks").omits("rollout restart", "config:")
}

func TestFinalizerThatHoldsUpTheUninstallIsRemoved(t *testing.T) {
	c := kyverno(t)
	c.patch(admissionDeployment, `{metadata: {finalizers: [kyverno.io/webhooks]}}`)
	c.crashAdmission()
	client, name := c.find(admissionDeployment)
	check(t, client.Delete(t.Context(), name, metav1.DeleteOptions{}))
	findings := c.json("doctor --uninstalled").has("message~already being deleted", "message~kyverno.io/webhooks")
	c.follow(findings, findings.matching("message~already being deleted")[0]["check"].(string))
	c.expect(admissionDeployment, "/metadata/uid", "")
}

func TestGeneratePolicyWithoutRightsGetsARole(t *testing.T) {
	c := kyverno(t)
	p := c.examined()
	c.create(`{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: pull-secret},
  spec: {rules: [{name: copy, match: {any: [{resources: {kinds: [Namespace]}}]},
  generate: {apiVersion: v1, kind: Secret, name: pull, namespace: "{{request.object.metadata.name}}", synchronize: true,
  clone: {namespace: default, name: pull}}}]}}`)
	p.develops("generate-rights|message~no get, create, update, delete on secrets|fix~kytop rbac background")
	c.json("get policies").has("notes~cannot generate")
	c.create("%s", c.run("rbac background").exits(0).stdout)
	eventually(t, func() string {
		if findings := c.json("doctor"); len(findings.matching("check=generate-rights")) > 0 {
			return findings.String()
		}
		return ""
	})
}

func TestBudgetThatProtectsNothing(t *testing.T) {
	c := simulated(t)
	for spec, findings := range map[string]int{
		"minAvailable: 0, maxUnavailable: null":    1,
		"minAvailable: 0%, maxUnavailable: null":   1,
		"minAvailable: null, maxUnavailable: 3":    1,
		"minAvailable: null, maxUnavailable: 100%": 1,
		"minAvailable: null, maxUnavailable: 1":    0,
	} {
		c.patch("poddisruptionbudgets.policy kyverno/kyverno-admission-controller", "{spec: {%s}}", spec)
		c.json("doctor").count(findings, "check=disruption-budget", "fix~minAvailable: 1")
	}
}

func TestSecondEntryOfTheWebhooksListIsIgnored(t *testing.T) {
	c := simulated(t)
	c.runVersion(admissionDeployment, "v1.13.0")
	p := c.examined()
	c.patch("configmaps kyverno/kyverno",
		`{data: {webhooks: '[{"namespaceSelector": {"matchLabels": {"first": "a"}}}, {"objectSelector": {"matchLabels": {"second": "b"}}}]'}}`)
	p.develops("ignored-selector|evidence~only the first entry|evidence~second|fix~first: a|fix~second: b")
	c.run("get exclusions").exits(0, "only the first entry")
}
