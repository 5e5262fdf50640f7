package e2e

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"math/big"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube/plan"
)

// patient remembers the doctor's last answer, so that each finding is shown absent before its cause and present after.
type patient struct {
	*cluster
	last listing
}

func (c *cluster) examined() *patient {
	c.t.Helper()
	return &patient{c, c.json("doctor")}
}

// develops takes a finding as its check's name, then conditions, joined by "|".
func (p *patient) develops(findings ...string) listing {
	p.t.Helper()
	before := p.last
	for i, finding := range findings {
		conditions := strings.Split("check="+finding, "|")
		before.count(0, conditions...)
		if i == 0 {
			p.last = p.soon("doctor", conditions...)
		}
		p.last.has(conditions...)
	}
	return p.last
}

const (
	crds        = "customresourcedefinitions.apiextensions.k8s.io "
	cleanupRole = "clusterroles.rbac.authorization.k8s.io kyverno:cleanup-controller"
)

func TestHealthyInstallHasOnlyTheRehearsal(t *testing.T) {
	c := kyverno(t)
	c.json("doctor --fail-on warning").count(1).has("check=outage-rehearsal", "severity=info", "message~would stop").exits(0)
	c.run("doctor --fail-on info").exits(2, "Would hold natively")
	nobody := c.as("nobody", "").json("doctor --fail-on info")
	nobody.has("check=blocking", "message~could not run", "evidence~forbidden").count(0, "severity=critical").exits(3)
}

func TestAuditOnlyOutageIsDiagnosedUnlockedAndRestored(t *testing.T) {
	c := kyverno(t)
	c.podPolicy("team", "", "")
	p := c.examined()
	c.run("webhooks prune --outage --yes").exits(1, "No outage was found")
	c.crashAdmission()
	p.develops("blocking|severity=critical|message~BLOCKING NOW: writes to pods|evidence~Policies behind it: team|fix~prune --outage",
		"replicas|message~0 of 3").
		count(0, "check=orphaned-webhook")
	c.run("policy enforce team --yes --force").exits(1, "refuses every policy edit")
	c.run("webhooks prune --yes").exits(0, "its Service exists", "--outage")
	before := c.field(validatingHooks, "/webhooks")

	s := c.dashboard("--pane policies").see("m disabled: Kyverno is down").press("8").see("BLOCKING NOW")
	s.press("O").see("Unlock the cluster", "anything is admitted").press("y").see("2 of 2 changes done", "BYPASSED")
	c.alive(false, validatingHooks, mutatingHooks)
	c.alive(true, policyHooks, ttlHooks)
	c.run("undo --yes").exits(1, "still has no backend")
	c.patch(admissionEndpoints, `{endpoints: [{addresses: [192.0.2.1], conditions: {ready: true}}]}`)
	c.run("undo --yes").exits(0)
	c.expect(validatingHooks, "/webhooks", before)
}

func TestOrphansAreProvenOneByOneAndWatchedForReturn(t *testing.T) {
	c := kyverno(t)
	p := c.examined()
	c.remove("services kyverno/kyverno-svc")
	p.develops("blocking").count(0, "check=orphaned-webhook")
	c.remove(admissionDeployment)
	client, name := c.find("namespaces payments")
	check(t, client.Delete(t.Context(), name, metav1.DeleteOptions{}))
	p.develops("orphaned-webhook|subject~resource-validating|severity=critical",
		"stuck-namespace|subject=Namespace payments|message~validate.kyverno.svc-fail",
		"blocking|message~orphaned").count(3, "check=orphaned-webhook")

	c.grant("hooks", "ada", "", `{apiGroups: [admissionregistration.k8s.io, apps], resources: ["*"], verbs: ["*"]}`)
	ada := c.as("ada", "")
	ada.soon("get webhooks", "backend=unknown")
	ada.run("webhooks prune --yes").exits(0, "cannot be read, so nothing is proven")
	ada.json("doctor").count(0, "check=orphaned-webhook", "severity=critical").exits(3)

	via, proxy := c.proxied()
	proxy.set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if next.ServeHTTP(w, r); r.Method == http.MethodDelete && !r.URL.Query().Has("dryRun") &&
			strings.Contains(r.URL.Path, "policy-validating") {
			c.load(func(object *unstructured.Unstructured) bool {
				return strings.Contains(object.GetName(), "policy-validating")
			})
		}
	})
	via.run("webhooks prune --yes").exits(1, "3 of 3 changes done", "recreated at once: kyverno-policy-validating-webhook-cfg")
	c.alive(false, validatingHooks, mutatingHooks)
	c.alive(true, ttlHooks)
	s := c.dashboard("").press("P").see("Apply?").press("y").see("✓")
	c.load(func(object *unstructured.Unstructured) bool {
		return strings.Contains(object.GetName(), "policy-validating")
	})
	s.see("was recreated after kytop removed it")
}

func bundleExpiring(t *testing.T, lefts ...time.Duration) string {
	var bundle []byte
	for _, left := range lefts {
		key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
		template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(left)}
		der, err := x509.CreateCertificate(nil, template, template, key.Public(), key)
		check(t, err)
		bundle = append(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
	}
	return base64.StdEncoding.EncodeToString(bundle)
}

func TestGreenPodsAreNotTakenForHealth(t *testing.T) {
	c := simulated(t)
	c.write("config/kytop/config.yaml", "probe: false")
	const day = 24 * time.Hour
	setCA := func(lefts ...time.Duration) {
		c.jsonPatch(mutatingHooks, `[{op: replace, path: /webhooks/0/clientConfig/caBundle, value: `+bundleExpiring(t, lefts...)+`}]`)
	}
	c.patch(validatingHooks, `{webhooks: []}`)
	setCA(-day, 20*day)
	p := c.examined()
	c.podPolicy("team", "validationFailureAction: Enforce", "")
	c.create(`{apiVersion: v1, kind: Event, metadata: {name: e, namespace: default}, reason: FailedCreate,
  involvedObject: {kind: ReplicaSet, namespace: default, name: web},
  message: 'Error creating: failed calling webhook "mutate.kyverno.svc-fail": context deadline exceeded'}`)
	c.patch("leases.coordination.k8s.io kyverno/kyverno-health",
		`{metadata: {annotations: {kyverno.io/last-request-time: "2020-01-01T00:00:00Z"}}}`)
	setCA(3 * day)
	p.develops("bypassed|severity=critical|message~NOT ENFORCING", "unreachable|severity=critical|message~Ready but unreachable",
		"health-lease", "ca-expiry|severity=warning")
	c.json("get health").says("verdict=bypassed", "warnings~failed to call mutate.kyverno.svc-fail")
	setCA(-day)
	p.develops("ca-expiry|severity=critical", "blocking|message~CA has expired")
	c.jsonPatch(mutatingHooks, `[{op: replace, path: /webhooks/0/failurePolicy, value: Ignore}]`)
	c.remove(teamPolicy)
	c.create(`{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: label}, spec: {rules: [{name: add, mutate: {}}]}}`)
	c.json("get health").says("verdict=bypassed", "reason~CA has expired")
}

// The proxy plays the second writer, so that the test does not depend on timing.
func TestTwoWritersFighting(t *testing.T) {
	c, proxy := kyverno(t).proxied()
	p := c.examined()
	c.jsonPatch(mutatingHooks, `[{op: remove, path: /metadata/annotations},
  {op: add, path: /webhooks/0/namespaceSelector/matchExpressions/-,
  value: {key: kubernetes.azure.com/managedby, operator: NotIn, values: [aks]}}]`)
	proxy.set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		for i := 0; i < 6 && strings.HasSuffix(r.URL.Path, "/mutatingwebhookconfigurations"); i++ {
			c.jsonPatch(mutatingHooks, fmt.Sprintf(`[{op: replace, path: /webhooks/0/timeoutSeconds, value: %d}]`, i+1))
		}
		next.ServeHTTP(w, r)
	})
	p.develops("webhook-fight|evidence~terms that AKS adds: kubernetes.azure.com/managedby|evidence~lacks the annotation")
}

func TestFragileInstall(t *testing.T) {
	c := kyverno(t)
	agent := `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: cni, namespace: kube-system},
  spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}}`
	c.create("%s", agent)
	p := c.examined()
	c.jsonPatch(mutatingHooks, `[{op: replace, path: /webhooks/0/namespaceSelector/matchExpressions/0/values, value: [kyverno]}]`)
	c.patch(admissionDeployment, `{spec: {replicas: 2}}`)
	c.remove("poddisruptionbudgets.policy kyverno/kyverno-admission-controller")
	c.jsonPatch(reportsDeployment, `[{op: remove, path: /spec/template/spec/containers/0/resources}]`)
	c.runVersion(cleanupDeployment, "v1.18.2")
	c.remove("pods kyverno/kyverno-admission-controller-6d5f7b-9wq7n", "pods kyverno/kyverno-admission-controller-6d5f7b-t5m8c")
	c.create(`{apiVersion: v1, kind: Pod, metadata: {name: second, namespace: kyverno,
  labels: {app.kubernetes.io/component: admission-controller, app.kubernetes.io/instance: kyverno}},
  spec: {nodeName: node-0, containers: [{name: kyverno, image: kyverno}]}}`)
	p.develops("cold-start|message~these DaemonSets cannot start: kube-system/cni", "replicas|message~fewer than three",
		"disruption-budget", "one-node",
		"resource-requests|message~no cpu or memory", "version-skew|evidence~cleanup v1.18.2",
		"selector-drift|evidence~kube-system: the ConfigMap skips it")

	c.patch(admissionDeployment, `{metadata: {annotations: {autopilot.gke.io/warden-version: "3"}}}`)
	c.create(`{apiVersion: v1, kind: Namespace, metadata: {name: gke-managed-cim}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: ingress, labels: {resourceset.fluxcd.controlplane.io/namespace: flux-system}}}`)
	found := p.develops("platform-namespaces|evidence~gke-managed-cim is judged",
		"resource-requests|subject~admission|message~ephemeral-storage")
	_, values, _ := strings.Cut(found.matching("check=platform-namespaces")[0]["fix"].(string), "\n")
	selector := plan.Lookup(must(yaml.YAMLToJSON([]byte(values))), "/config/webhooks")
	c.patch("configmaps kyverno/kyverno", `{data: {webhooks: '%s'}}`, selector)
	c.patch(mutatingHooks, `{webhooks: []}`)
	c.patch(validatingHooks, `{webhooks: []}`)
	c.json("doctor").count(0, "check=platform-namespaces")
	c.json("get exclusions").count(6, "status=skipped").has("namespace=payments", "status=judged")
}

func TestTTLsThatWillNeverFire(t *testing.T) {
	c := kyverno(t)
	p := c.examined()
	c.create(`{apiVersion: v1, kind: Namespace, metadata: {name: noted, annotations: {%s: "0"}}}
---
{apiVersion: batch/v1, kind: CronJob, metadata: {name: old, namespace: default, labels: {%[1]s: "2020-01-01"}},
  spec: {schedule: "0 0 * * *", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}}}`,
		ttlLabel)
	c.expiring("default", "typo", "1month")
	p.develops("ttl-annotation|subject=Namespace noted|message~must be a label|consequence~delete it immediately",
		"ttl-value|message~invalid",
		"ttl-rights|subject=cronjobs.batch|consequence~CronJob default/old")
	const verbs = "verbs: [list, watch, delete]"
	c.grant("wrong", "kyverno-cleanup-controller", "",
		`{apiGroups: [""], resources: [cronjobs], `+verbs+`}, {apiGroups: [batch], resources: [CronJob], `+verbs+`},
  {apiGroups: [batch], resources: [cronjobs], resourceNames: [old], `+verbs+`}`)
	c.grant("local", "kyverno-cleanup-controller", "default", `{apiGroups: [batch], resources: [cronjobs], `+verbs+`}`)
	c.grant("dangling", "kyverno-cleanup-controller", "", "")
	c.remove("clusterroles.rbac.authorization.k8s.io dangling")
	p.develops("rbac-near-miss|message~they are in \"batch\"", "rbac-near-miss|message~names \"CronJob\"",
		"rbac-near-miss|message~resourceNames",
		"rbac-near-miss|message~only in default", "rbac-near-miss|message~does not exist")

	printed := c.run("rbac cleanup").exits(0, "rbac.kyverno.io/aggregate-to-cleanup-controller",
		"releases an overdue object, which Kyverno then deletes: CronJob default/old")
	rules := plan.Lookup(must(yaml.YAMLToJSON([]byte(printed.stdout))), "/rules")
	if want := `[{"apiGroups":["batch"],"resources":["cronjobs"],"verbs":["list","watch","delete"]}]`; string(rules) != want {
		t.Errorf("the rules are %s, want %s", rules, want)
	}
	// No controller aggregates roles here, so this takes the form that comes with a binding.
	c.patch(cleanupRole, `{aggregationRule: null}`)
	c.create("%s", c.run("rbac cleanup").exits(0, "kind: ClusterRoleBinding").stdout)
	c.soon("get ttl", "name=old", "willDelete=yes")
	c.expiring("default", "later", "1h")
	c.run("rbac cleanup").exits(0, "cronjobs", "configmaps")
	c.remove(cleanupDeployment)
	p.develops("ttl-controller")
}

func TestCleanupPoliciesAreJudgedByScheduleAndRights(t *testing.T) {
	c := sandbox(t)
	cleaner := func(name, schedule, kind string, last time.Duration) {
		c.create(`{apiVersion: kyverno.io/v2, kind: ClusterCleanupPolicy, metadata: {name: %s},
  spec: {schedule: %q, match: {any: [{resources: {kinds: [%s], namespaces: [payments]}}]}},
  status: {lastExecutionTime: %q}}`, name, schedule, kind, time.Now().Add(-last).UTC().Format(time.RFC3339))
	}
	c.remove("clustercleanuppolicies.kyverno.io completed-pods")
	cleaner("yearly", "0 0 1 1 *", "Pod", 0)
	p := c.examined()
	cleaner("stuck", "* * * * *", "Pod", time.Hour)
	cleaner("every", "@every 1h", "Pod", 0)
	cleaner("february", "0 0 31 2 *", "Pod", 0)
	c.create(`{apiVersion: policies.kyverno.io/v1, kind: NamespacedDeletingPolicy, metadata: {name: jobs, namespace: data},
  spec: {schedule: "0 0 1 1 *", matchConstraints: {resourceRules: [{apiGroups: [batch], apiVersions: [v1], resources: [jobs]}]}}}
---
{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: quota}, spec: {rules: [{name: make, generate: {kind: ResourceQuota}}]}}`)
	p.develops("cleanup-policy|subject~stuck|message~runs missed", "cleanup-policy|message~never runs",
		"cleanup-policy|message~every second",
		"cleanup-policy|subject~jobs|message~no list, delete on jobs.batch").count(4, "check=cleanup-policy")
	c.json("get cleanup").count(7, "type=policy").
		has("name=yearly", "willDelete=yes", "matches=[Pod]", "nextRun~-01-01T00:00:00Z", "candidates~3 objects")
	c.json("get ttl").count(0, "type=policy")
	s := c.dashboard("--pane cleanup").filter("yearly").press("enter").see("DELETES", "Next run", "deletes 3 objects")
	s.press("esc", "5").filter("quota").see("quota ClusterPolicy generates").press("m").see("has no mode")
}

func TestBacklogIsCountedWithoutBeingListed(t *testing.T) {
	c, proxy := kyverno(t).proxied()
	c.podPolicy("team", "", "")
	p := c.examined()
	c.jsonPatch(teamPolicy, `[{op: add, path: /spec/rules/0/match/any/0/resources/kinds/-, value: Ingress}]`)
	c.failing("Pod", "default", "old", "team", "check", 6*time.Hour)
	var remaining atomic.Int64
	proxy.set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch {
		case strings.HasSuffix(r.URL.Path, "/ephemeralreports"):
			fmt.Fprintf(w, `{"metadata":{"continue":"x","remainingItemCount":%d},"items":[{}]}`, 799_899+remaining.Add(50))
		case strings.HasSuffix(r.URL.Path, "/updaterequests"):
			fmt.Fprint(w, `{"metadata":{"continue":"x"},"items":[{}]}`)
		default:
			next.ServeHTTP(w, r)
		}
	})
	p.develops("backlog|severity=critical|message~800000 ephemeralreports|evidence~+1500 a minute",
		"backlog|message~updaterequests.kyverno.io is unknown",
		"reports-rights|subject=ingresses.networking.k8s.io", "reports-stopped|message~frozen for 6h")
	c.dashboard("")
	for _, r := range proxy.seen() {
		if (strings.Contains(r.url, "ephemeralreports?") || strings.Contains(r.url, "updaterequests?")) &&
			!strings.HasSuffix(r.url, "?limit=1") && !strings.HasSuffix(r.url, "updaterequests?limit=200") {
			t.Errorf("a backlog was listed or watched: %s", r.url)
		}
	}
}

func TestUpgradesThatWouldFail(t *testing.T) {
	c := empty(t, plainServer).load(func(object *unstructured.Unstructured) bool { return isCRD(object) || isInstall(object) })
	p := c.examined()
	c.podPolicy("team", "validationFailureAction: Enforce", "")
	c.create(`{apiVersion: kyverno.io/v2, kind: PolicyException, metadata: {name: e, namespace: default}}`)
	c.jsonPatch(crds+"policyexceptions.kyverno.io", `[{op: replace, path: /spec/versions/0/storage, value: false},
  {op: add, path: /spec/versions/-, value: {name: v2beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}}]`)
	c.patch(crds+"policies.kyverno.io", `{metadata: {annotations: {helm.sh/resource-policy: null}}}`)
	p.develops("stored-versions|evidence~It has 1 object|fix~kyverno migrate --resource policyexceptions.kyverno.io",
		"crd-keep|evidence=policies.kyverno.io",
		"legacy-kinds|evidence~ClusterPolicy team", "deprecated-action|fix~policy migrate").omits("delete crd")
	c.remove(crds+"clusterpolicies.kyverno.io", crds+"policies.kyverno.io")
	c.jsonPatch(crds+"policyexceptions.kyverno.io", `[{op: replace, path: /spec/versions/0/served, value: false}]`)
	eventually(t, func() string {
		return c.field(crds+"clusterpolicies.kyverno.io", "/metadata/name") + c.field(crds+"policies.kyverno.io", "/metadata/name")
	})
	c.soon("doctor", "evidence=Not served: clusterpolicies.kyverno.io, policies.kyverno.io")
	p.develops("crd-versions|severity=critical|subject=missing CRDs|fix~--server-side",
		"crd-versions|evidence~policyexceptions.kyverno.io does not serve v2")
}

func TestRemovalStepsComeInOrderAndSpareWhatIsShared(t *testing.T) {
	c := empty(t, plainServer)
	c.run("doctor --uninstalled --fail-on warning").exits(0, "Kyverno is removed")
	c.load(func(object *unstructured.Unstructured) bool { return isCRD(object) || isInstall(object) })
	c.podPolicy("team", "", "")
	c.patch(admissionDeployment, `{metadata: {annotations: {meta.helm.sh/release-name: guard}}}`)
	steps := c.json("doctor --uninstalled --fail-on warning").count(5)
	for i, fix := range []string{
		"kytop backup", "helm uninstall guard", "webhooks prune", "policyreports.wgpolicyk8s.io", "delete namespace kyverno",
	} {
		if !fits(steps.items[i], []string{fmt.Sprintf("message~Step %d", i+1), "fix~" + fix}) {
			t.Errorf("step %d is %v, want %q", i+1, steps.items[i], fix)
		}
	}
	steps.exits(2)
	c.create(`{apiVersion: v1, kind: ConfigMap, metadata: {name: billing, namespace: kyverno}}
---
{apiVersion: wgpolicyk8s.io/v1alpha2, kind: PolicyReport, metadata: {name: scan, namespace: default},
  results: [{source: scanner, policy: p, result: pass}]}`)
	c.json("doctor --uninstalled").count(2, "message~scanner uses this CRD").has("message~shared with ConfigMap billing").
		count(0, "fix~wgpolicy").count(0, "fix~delete namespace")
	c.json("doctor --uninstalled --kyverno-namespace default").has("message~belongs to the cluster").
		has("message~the installation in kyverno uses the CRDs").count(0, "severity=warning")
}
