package doctor_test

import (
	"testing"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/doctor"
	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/unstable"
)

// scene is a state with the parts that a check must say of it. Without any, the check must say nothing.
type scene struct {
	given f.Given
	check string
	says  []string
}

func play(t *testing.T, scenes map[string]scene) {
	t.Helper()
	for name, each := range scenes {
		f.Run(t, name, each.given, func(t *testing.T, c *f.Cluster) {
			findings, _ := doctor.Examine(c.Snapshot(), time.Now())
			text := said(findings, each.check)
			if len(each.says) == 0 && text != "" {
				t.Errorf("want nothing, got:\n%s", text)
			}
			f.Says(t, text, each.says...)
		})
	}
}

const noConstraint = "unable to validate against any security context constraint: [runAsUser: 65534]"

func TestTheFixFollowsFromWhyAPodIsMissing(t *testing.T) {
	exited := func(reason string) f.Change {
		return f.Unready(`containerStatuses: [{name: kyverno, restartCount: 3, state: {waiting: {reason: CrashLoopBackOff}},
  lastState: {terminated: {reason: ` + reason + `, exitCode: 137}}}]`)
	}
	creating := f.Unready(`phase: Pending, containerStatuses: [{name: kyverno, state: {waiting: {reason: ContainerCreating}}}]`)
	noVolume := f.Told(f.Replica, "FailedMount", 1, `secret "extra" not found`)
	play(t, map[string]scene{
		"forbidden, with no webhooks": {
			given: f.Given{f.Enforces, f.PodsForbidden(noConstraint), f.Remove(f.ValidatingHooks, f.MutatingHooks)}, check: "bypassed",
			says: []string{"Pods are forbidden", noConstraint, "admissionController.initContainer.securityContext", "!logs", "!restart"},
		},
		"forbidden, behind webhooks": {
			given: f.Given{f.Enforces, f.PodsForbidden("exceeded quota: small")}, check: "blocking",
			says: []string{"exceeded quota: small", "describe resourcequota", "--outage", "!logs"},
		},
		"forbidden, while the old Pods run": {
			given: f.Given{f.PodsForbidden("exceeded quota"), f.Merge(f.Admission, `{status: {readyReplicas: 3}}`)}, check: "replicas",
			says: []string{"cannot roll out", "ResourceQuota"},
		},
		"out of memory": {
			given: f.Given{exited("OOMKilled")}, check: "replicas",
			says: []string{"admissionController.container.resources.limits.memory", "Mi now"},
		},
		"a crash": {given: f.Given{exited("Error")}, check: "replicas", says: []string{"exit code 137", "logs --previous", "!probe"}},
		"a failed probe": {
			given: f.Given{exited("Error"), f.Told(f.Replica, "Killing", 3, "Container kyverno failed startup probe, will be restarted")},
			check: "replicas", says: []string{"failed startup probe", "failureThreshold"},
		},
		"a missing volume":           {given: f.Given{creating, noVolume}, check: "replicas", says: []string{`secret "extra" not found`}},
		"a volume that came since":   {given: f.Given{f.Unready(""), noVolume}, check: "replicas", says: []string{"kubectl describe", "!extra"}},
		"Events that cannot be read": {given: f.Given{exited("Error"), f.Forbid("events")}, check: "replicas", says: []string{"keeps exiting"}},
		"a rollout without its image": {
			given: f.Given{f.RollingOut, f.Unready(`containerStatuses: [{name: kyverno, state: {waiting: {reason: ImagePullBackOff}}}]`)},
			check: "stuck-rollout", says: []string{"imagePullSecrets", "rollout undo"},
		},
		"no cause shows": {
			given: f.Given{f.Audits, f.Merge(f.Reports, `{status: {readyReplicas: 0}}`)}, check: "reports-stopped",
			says: []string{"See why in its log, then restart it"},
		},
	})
}

func TestTheFixFollowsFromTheWebhooksError(t *testing.T) {
	scenes := map[string]scene{}
	for message, says := range map[string][]string{
		"Address is not allowed":                            {"admissionController.hostNetwork: true", "!logs", "!9443"},
		"No agent available":                                {"konnectivity", "!logs"},
		"proxyconnect tcp: i/o timeout":                     {"NO_PROXY", "!firewall"},
		"dial tcp: lookup a.example.com: no such host":      {"--serverIP"},
		"dial tcp 192.0.2.1:9443: i/o timeout":              {"firewall", "!slow"},
		"context deadline exceeded":                         {"port 9443", "get traffic"},
		"x509: certificate has expired or is not yet valid": {"has expired", "kyverno-tls-pair"},
		"connect: connection refused":                       {"Nothing answers"},
	} {
		scenes[message] = scene{given: f.Given{f.FailedCall(message), f.Refuse("POST", "/namespaces/", 403, "forbidden")}, check: "unreachable", says: says}
	}
	play(t, scenes)
}

func TestHealthHasTheCause(t *testing.T) {
	evicted := f.Unready(`phase: Failed, reason: Evicted, message: low on memory`)
	for name, each := range map[string]struct {
		given f.Given
		want  string
	}{
		"evicted":              {given: f.Given{evicted}, want: "its Pod was evicted: low on memory"},
		"evicted and replaced": {given: f.Given{evicted, f.Merge(f.Admission, `{status: {readyReplicas: 3}}`)}},
	} {
		f.Run(t, name, each.given, func(t *testing.T, c *f.Cluster) {
			s := c.Snapshot()
			if got := unstable.WhyUnready(s, s.Install.Controller(admission.Admission)); got != each.want {
				t.Errorf("got %q, want %q", got, each.want)
			}
		})
	}
}
