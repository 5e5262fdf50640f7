package e2e

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
)

const healthLease = "leases.coordination.k8s.io kyverno/kyverno-health"

// stopLease leaves the state of a crash behind Ready Pods: nothing has changed but that the stamps have stopped.
func (c *cluster) stopLease() {
	c.patch(healthLease, `{metadata: {annotations: {kyverno.io/last-request-time: %q}}}`, time.Now().Add(-time.Minute).Format(time.RFC3339))
}

func (c *cluster) failedCall(name, cause string) {
	c.create(`{apiVersion: v1, kind: Event, metadata: {name: %s, namespace: default}, reason: FailedCreate, lastTimestamp: %q,
  involvedObject: {kind: ReplicaSet, namespace: default, name: web},
  message: 'Error creating: Internal error occurred: failed calling webhook "validate.kyverno.svc-fail": failed to call webhook: %s'}`,
		name, time.Now().Format(time.RFC3339), cause)
}

func (c *cluster) viewer(user string) *cluster {
	c.create("%s", c.run("rbac viewer").exits(0).stdout)
	c.create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: viewer},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kytop-viewer},
  subjects: [{kind: User, apiGroup: rbac.authorization.k8s.io, name: %s}]}`, user)
	viewer := c.as(user, "")
	viewer.soon("get health", "component=admission", "ready=3")
	return viewer
}

func probes(p *proxy) []request {
	return slices.DeleteFunc(p.seen(), func(r request) bool {
		return r.method != http.MethodPost || !strings.Contains(r.body, "kytop-probe")
	})
}

func TestCrashBehindReadyPodsIsProvedByADryRun(t *testing.T) {
	c, server := standIn(t, "Validating", func(object string) admissionv1.AdmissionResponse {
		if strings.Contains(object, "kytop-probe") {
			return deny("a policy refuses it")
		}
		return admissionv1.AdmissionResponse{Allowed: true}
	})
	c.podPolicy("team", "validationFailureAction: Enforce", "")
	client := c.field("validatingwebhookconfigurations.admissionregistration.k8s.io stand-in", "/webhooks/0/clientConfig")
	c.remove("validatingwebhookconfigurations.admissionregistration.k8s.io stand-in")
	c.create(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration,
  metadata: {name: kyverno-resource-validating-webhook-cfg, labels: {webhook.kyverno.io/managed-by: kyverno}},
  webhooks: [{name: validate.kyverno.svc-fail, sideEffects: NoneOnDryRun, admissionReviewVersions: [v1], clientConfig: %s,
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}]}`, client)
	viewer := c.viewer("ada")
	eventually(t, func() string {
		if health := c.json("get health --probe"); !fits(health.top, []string{
			"verdict=enforcing", "probe~Kyverno refused a dry run of Pod",
		}) {
			return health.String()
		}
		return ""
	})

	server.Close()
	c.stopLease()
	c.json("get health --fail-on blocking,bypassed").says("verdict=blocking", "reason~connection is refused").exits(2)
	c.json("doctor").has("check=blocking", "severity=critical", "fix~prune --outage").omits("firewall")
	viewer.json("get health").says("verdict=unknown", "reason~cannot probe").exits(3)
	c.run("webhooks prune --outage --dry-run").exits(0).omits("No outage was found")
	c.alive(false, "pods default/kytop-probe")
}

func TestRecoveryClearsARecentFailureAndGuardsThePruneAgain(t *testing.T) {
	c, p := kyverno(t).proxied()
	c.podPolicy("team", "validationFailureAction: Enforce", "")
	c.json("get health --fail-on blocking").says("verdict=enforcing", "provedAt=<nil>").exits(0)
	if sent := probes(p); len(sent) > 0 {
		t.Fatalf("probed without a doubt: %v", sent)
	}
	c.failedCall("refused", "connection refused")
	c.json("get health").says("verdict=enforcing", "probe~Last proof").omits("failed to call")
	c.json("doctor").count(0, "check=unreachable").count(0, "severity=critical")
	c.run("webhooks prune --outage --yes").exits(1, "No outage was found")
	for _, probe := range probes(p) {
		if !strings.Contains(probe.url, "dryRun=All") {
			t.Errorf("%s is no dry run", probe.url)
		}
	}

	before := len(probes(p))
	c.write("config/kytop/config.yaml", "probe: false")
	c.json("get health").says("verdict=unknown", "reason~failed to call")
	if after := len(probes(p)); before == 0 || after != before {
		t.Fatalf("%d probes while they were on, and %d in all", before, after)
	}
}

func TestProbeKeySaysWhenTheLastProofWas(t *testing.T) {
	s := kyverno(t).dashboard("--pane health").see("No probe has been sent")
	s.press("\x10").see("Last proof")
}

func TestUnusableCABundleIsAnOutage(t *testing.T) {
	c := simulated(t)
	c.podPolicy("team", "validationFailureAction: Enforce", "")
	for _, change := range []string{
		`{op: replace, path: /webhooks/0/clientConfig/caBundle, value: ` + base64.StdEncoding.EncodeToString([]byte("no certificate")) +
			`}`,
		`{op: remove, path: /webhooks/0/clientConfig/caBundle}`,
	} {
		c.jsonPatch(validatingHooks, "["+change+"]")
		c.json("get health").says("verdict=blocking", "reason~caBundle")
		c.json("doctor").has("check=blocking", "fix~kyverno-tls-ca")
	}
}

func TestCertificateErrorIsNotBlamedOnTheNetwork(t *testing.T) {
	c := simulated(t)
	c.failedCall("tls", "tls: failed to verify certificate: x509: certificate signed by unknown authority")
	c.json("doctor").has("check=unreachable", "fix~does not chain to the webhook's caBundle", "fix~kyverno-tls-pair").
		omits("firewall", "NetworkPolic", "time out")
}

func TestViewerRoleRunsTheWholeDoctor(t *testing.T) {
	c := sandbox(t)
	checks := func(l listing) []string {
		var names []string
		for _, item := range l.items {
			names = append(names, item["check"].(string))
		}
		return slices.Compact(slices.Sorted(slices.Values(names)))
	}
	seen := c.viewer("ada").json("doctor")
	seen.exits(0).omits("could not run")
	if got, want := checks(seen), checks(c.json("doctor")); !slices.Equal(got, want) {
		t.Errorf("the viewer's checks found %v, and the administrator's %v", got, want)
	}
}
