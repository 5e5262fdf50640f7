package e2e

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const teamPolicy = "clusterpolicies.kyverno.io team"

// standIn is a cluster whose API server calls a small webhook of the test's in Kyverno's place.
func standIn(t *testing.T, kind string, judge func(object string) admissionv1.AdmissionResponse) (*cluster, *httptest.Server) {
	c := empty(t, callingWebhooks).load(func(object *unstructured.Unstructured) bool {
		return isCRD(object) || isInstall(object) && !strings.HasSuffix(object.GetKind(), "WebhookConfiguration")
	})
	var called atomic.Bool
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			t.Error(err)
			return
		}
		called.Store(true)
		review.Response = new(judge(string(review.Request.Object.Raw)))
		review.Response.UID = review.Request.UID
		_ = json.NewEncoder(w).Encode(review)
	}))
	t.Cleanup(server.Close)
	bundle := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	c.create(`{apiVersion: admissionregistration.k8s.io/v1, kind: %sWebhookConfiguration, metadata: {name: stand-in}, webhooks: [{
  name: validate-policy.kyverno.svc, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: %q, caBundle: %s},
  rules: [{apiGroups: [kyverno.io, ""], apiVersions: [v1], operations: [UPDATE], resources: [clusterpolicies, configmaps]}]}]}`,
		kind, server.URL, bundle)
	eventually(t, func() string {
		if c.patch("configmaps kyverno/kyverno", `{data: {probe: "%d"}}`, time.Now().UnixNano()); !called.Load() {
			return "the API server does not call the webhook"
		}
		return ""
	})
	return c, server
}

func deny(message string) admissionv1.AdmissionResponse {
	return admissionv1.AdmissionResponse{Result: &metav1.Status{Message: message}}
}

func TestOverridesAreReadAsTheReleaseReadsThem(t *testing.T) {
	c := simulated(t)
	c.podPolicy("team", "", "failureAction: Enforce, failureActionOverrides: [{action: Audit, namespaces: [default]}]")
	c.json("get policies").has("mode=Enforce", "summary=Enforce, except Audit in default").omits("changes with an upgrade")
	for namespace, mode := range map[string]string{"default": "Audit", "payments": "Enforce", "kube-system": "None"} {
		c.json("get policies --effective-in " + namespace).has("mode=" + mode)
	}
	c.runVersion(admissionDeployment, "v1.13.2")
	c.json("get policies").has("mode=Audit", "notes~its mode changes with an upgrade")
	c.json("get policies --effective-in payments").has("mode=Audit")
	c.runVersion(admissionDeployment, "v1.19.0")
	c.run("policy audit team --yes").exits(0, "An override remains, without effect now: Audit in default")
	c.run("policy enforce team --yes --force").exits(0, "An override remains: Audit in default")
}

// This covers the refusal, both edits together, and an undo that restores the mix.
func TestImageRuleGoesToAuditWithMutateDigestOffAndComesBackExactly(t *testing.T) {
	c, _ := standIn(t, "Validating", func(object string) admissionv1.AdmissionResponse {
		if strings.Contains(object, `"failureAction":"Audit","imageReferences":["*"]}`) {
			return deny("mutateDigest must be set to false for 'Audit' failure action")
		}
		return admissionv1.AdmissionResponse{Allowed: true, Warnings: []string{"ClusterPolicy is deprecated"}}
	})
	c.create(mixedPolicy)
	const policy = "clusterpolicies.kyverno.io mixed"
	before := c.field(policy, "/spec")
	c.run("policy audit mixed --yes").exits(1, "no longer be pinned", "--force", "The server warns: ClusterPolicy is deprecated")
	c.expect(policy, "/spec", before)
	c.run("policy audit mixed --yes --force").exits(0)
	c.expect(policy, "/spec/rules/1/verifyImages/0", `{"failureAction":"Audit","imageReferences":["*"],"mutateDigest":false}`)
	c.run("undo --yes").exits(0, "Audit → Mixed, 2 of 3")
	c.expect(policy, "/spec", before)
	c.run("undo --yes").exits(1, "nothing to undo")
}

func TestImpactIsShownFirstAndUnknownIsNeverZero(t *testing.T) {
	c := simulatedSandbox(t)
	c.json("policy impact require-owner -n payments").says("coverage=known", "leftOut~excepted:1").count(3).
		has("kind=Deployment", "name=web").has("kind=CronJob", "namespace=data", "apiVersion=batch/v1")
	c.json("policy impact deny-privileged").count(3).says("leftOut~oldRevisions:1", "leftOut~excluded:1")
	c.json("policy impact memory-limits").count(1).has("name=checkout").says("coverage=known", "leftOut~stayAudit:2")
	c.json("policy impact require-owner --in data").count(1)
	c.run("policy enforce require-owner --yes").
		exits(1, "3 workloads will be unable to create Pods", "storefront: Deployment web, Deployment web-admin", "--force")
	c.expect("clusterpolicies.kyverno.io require-owner", "/spec/validationFailureAction", "Audit")
	c.run("policy enforce require-owner --in payments --yes").exits(0, "No existing workload", "blocks everything")

	c.podPolicy("blind", "background: false", "")
	c.podPolicy("fresh", "", "")
	for _, name := range []string{"blind", "fresh"} {
		c.json("policy impact "+name).says("coverage=known").has("name=ledger").exits(0, "judged the objects itself")
		c.needRegistry(name)
		c.json("policy impact " + name).says("coverage=unknown").exits(0)
	}
	c.json("policy impact no-external-ips").says("coverage=known").exits(0, "judged the objects itself")
	c.run("policy enforce blind --yes").exits(1, "Impact unknown", "background is off").omits("0 workloads")
	c.patch(reportsDeployment, `{status: {readyReplicas: 0}}`)
	c.json("policy impact trusted-registry").says("coverage=known").has("name=ledger").exits(0, "not running")
	c.failing("Deployment", "payments", "ledger", "fresh", "autogen-check", 0)
	c.json("policy impact fresh").says("coverage=unknown", "reason~not running")
	c.run("policy enforce fresh --yes").exits(1, "At least those listed", "payments: Deployment ledger").omits("workloads will")
}

func TestKyvernosRefusalsAreExplainedAndNeverWorkedAround(t *testing.T) {
	c, webhook := standIn(t, "Validating", func(object string) admissionv1.AdmissionResponse {
		if strings.Contains(object, `"kind":"ClusterPolicy"`) {
			return deny("legacy policy kinds can no longer be changed")
		}
		return admissionv1.AdmissionResponse{Allowed: true}
	})
	c.podPolicy("team", "validationFailureAction: Enforce", "")
	uid := c.field(teamPolicy, "/metadata/uid")
	c.runVersion(admissionDeployment, "v1.20.0")
	c.run("policy audit team --yes").
		exits(1, "Kyverno refused: legacy policy kinds can no longer be changed", "move it to a policies.kyverno.io kind")
	webhook.Close()
	c.run("policy audit team --yes").exits(1, "is down or unreachable, and it fails closed")
	c.expect(teamPolicy, "/metadata/uid", uid)
	c.expect(teamPolicy, "/spec/validationFailureAction", "Enforce")
}

func TestGitOpsIsNamedBeforeAndItsRevertIsReportedAfter(t *testing.T) {
	c := sandbox(t)
	const policy = "clusterpolicies.kyverno.io pinned-images"
	s := c.dashboard("--pane policies").filter("pinned").press("m").see("Flux Kustomization flux-system/guardrails manages", "2 workloads")
	s.press("c").until("the diff sent to the clipboard", func(string) bool {
		_, sent, _ := strings.Cut(s.Raw(), "\x1b]52;c;")
		text, _ := base64.StdEncoding.DecodeString(strings.FieldsFunc(sent+" .", func(r rune) bool { return r < '+' })[0])
		return strings.Contains(string(text), "+   failureAction: Enforce")
	})
	s.press("y").see("pinned-images ClusterPolicy Enforce")
	c.jsonPatch(policy, `[{op: replace, path: /spec/rules/1/validate/failureAction, value: Audit}]`)
	s.see("pinned-images was reverted by Flux Kustomization")

	c.patch("configmaps storefront/stress-plan",
		`{metadata: {annotations: {argocd.argoproj.io/tracking-id: "shop:/ConfigMap:storefront/stress-plan"}}}`)
	c.run("ttl extend cm/stress-plan -n storefront --by 1h --dry-run").
		exits(0, "Argo CD application shop manages", "Kyverno deletes ConfigMap storefront/stress-plan at once")
}

func TestPolicyChangedWhileTheDialogIsOpenIsNotOverwritten(t *testing.T) {
	c := sandbox(t)
	const policy = "clusterpolicies.kyverno.io pinned-images"
	s := c.dashboard("--pane policies").filter("pinned").press("m", "r", "require", "enter").
		see("Switch rule require-tag", "to Audit", "Apply?")
	c.jsonPatch(policy, `[{op: add, path: /spec/background, value: false}]`)
	s.press("y").see("changed after it was shown")
	c.expect(policy, "/spec/rules/0/validate/failureAction", "Enforce")
}

func TestOneNamespaceGetsAnOverrideOrARefusal(t *testing.T) {
	c := sandbox(t)
	c.run("policy enforce pinned-images --rule forbid-latest --in payments --yes").exits(0)
	c.json("get policies --effective-in payments").has("name=pinned-images", "mode=Enforce")
	c.json("get policies --effective-in data").has("name=pinned-images", "mode=Mixed")
	c.run("policy enforce memory-limits --in sandbox-blue --yes --force").exits(0)
	c.json("get policies --effective-in sandbox-blue").has("name=memory-limits", "mode=Enforce")
	c.json("get policies --effective-in sandbox-green").has("name=memory-limits", "mode=Audit")
	c.run("policy enforce deny-privileged --in data --yes").exits(1, "no per-namespace overrides")
	c.run("policy audit memory-limits --in nowhere --yes").exits(1, "does not exist")
}

func TestFieldThatAnOldCRDPrunesIsNoticed(t *testing.T) {
	c := empty(t, plainServer)
	c.create(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: clusterpolicies.kyverno.io},
  spec: {group: kyverno.io, scope: Cluster, names: {kind: ClusterPolicy, plural: clusterpolicies},
  versions: [{name: v1, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object,
  properties: {spec: {type: object, properties: {validationFailureAction: {type: string}, rules: {type: array,
      items: {type: object, properties: {name: {type: string}, validate: {type: object, properties: {message: {type: string}}}}}}}}}}}}]}}
---
{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: team}, spec: {rules: [{name: check, validate: {message: m}}]}}`)
	c.run("policy enforce team --rule check --yes --force").exits(1, "drops failureAction", "CRD is too old")
	c.run("policy enforce team --yes --force").exits(0)
	c.expect(teamPolicy, "/spec/validationFailureAction", "Enforce")
}

func TestLabelThatAMutatingPolicyRewritesIsNoticed(t *testing.T) {
	c, _ := standIn(t, "Mutating", func(object string) admissionv1.AdmissionResponse {
		if !strings.Contains(object, ttlLabel) {
			return admissionv1.AdmissionResponse{Allowed: true}
		}
		return admissionv1.AdmissionResponse{
			Allowed:   true,
			PatchType: new(admissionv1.PatchTypeJSONPatch),
			Patch:     []byte(`[{"op":"add","path":"` + ttlPath + `","value":"1s"}]`),
		}
	})
	c.expiring("default", "notes", "1h")
	c.run("ttl extend cm/notes --by 1h --yes").exits(1, `as "1s"`, "mutating policy")
	c.expect("configmaps default/notes", ttlPath, "1h")
}
