package state_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/internal/state"
)

func TestVerdict(t *testing.T) {
	const firstHook = "/webhooks/0"
	mayNotProbe := f.Refuse(http.MethodPost, "/namespaces/", http.StatusForbidden, "forbidden")
	mayNotProbePolicies := f.Refuse(http.MethodPost, "kyverno.io/", http.StatusForbidden, "forbidden")
	for name, each := range map[string]struct {
		given           f.Given
		verdict, reason string
	}{
		"no policy":                     {verdict: state.Auditing},
		"a policy in Audit":             {given: f.Given{f.Audits}, verdict: state.Auditing},
		"a policy in Enforce":           {given: f.Given{f.Enforces}, verdict: state.Enforcing, reason: "1 of 1 policy"},
		"no ready replica, in Audit":    {given: f.Given{f.Audits, f.Down}, verdict: state.Blocking, reason: "writes to pods"},
		"webhooks left by an uninstall": {given: f.Given{f.Uninstalled}, verdict: state.Blocking, reason: "is gone"},
		"unreadable policies":           {given: f.Given{f.Forbid("clusterpolicies")}, verdict: state.Unknown, reason: "forbidden"},
		"no webhook for a policy":       {given: f.Given{f.Enforces, f.Remove(f.ValidatingHooks)}, verdict: state.Bypassed, reason: "team"},
		"a kind that no webhook takes": {
			given:   f.Given{f.Rule("Secret", "validate: {deny: {}}")},
			verdict: state.Bypassed,
			reason:  "secrets",
		},
		"a kind that is not installed": {given: f.Given{f.Rule("example.com/v1/Widget", "validate: {deny: {}}")}, verdict: state.Auditing},
		"a missing caBundle": {
			given: f.Given{f.Unset(f.ValidatingHooks, firstHook+"/clientConfig/caBundle")}, verdict: state.Blocking, reason: "caBundle",
		},
		"a silent lease and a probe that gets through": {given: f.Given{f.Enforces, f.Silent}, verdict: state.Enforcing},
		"a silent lease and a probe that fails": {
			given: f.Given{f.Enforces, f.Silent, f.Uncallable}, verdict: state.Blocking, reason: "connection is refused",
		},
		"a silent lease and no right to probe": {
			given: f.Given{f.Enforces, f.Silent, mayNotProbe, mayNotProbePolicies}, verdict: state.Unknown, reason: "cannot probe",
		},
		"a failed call that a probe answers": {given: f.Given{f.Enforces, f.FailedCall("connection refused")}, verdict: state.Enforcing},
		"a denied probe": {
			given: f.Given{f.Enforces, f.Silent, f.Refuse(http.MethodPost, "/namespaces/", http.StatusBadRequest,
				`admission webhook "validate.kyverno.svc-fail" denied the request: no team`)},
			verdict: state.Enforcing,
		},
	} {
		f.Run(t, name, each.given, func(t *testing.T, c *f.Cluster) {
			health := c.Snapshot().Health(time.Now())
			if health.Verdict != each.verdict {
				t.Errorf("the verdict is %s (%s), want %s", health.Verdict, health.Reason, each.verdict)
			}
			f.Says(t, health.Reason, each.reason)
		})
	}
}

func TestWarnings(t *testing.T) {
	for want, given := range map[string]f.Given{
		"admission has 2 of 3 replicas ready":  {f.Merge(f.Admission, `{status: {readyReplicas: 2}}`)},
		"cleanup is scaled to zero":            {f.Merge(f.Cleanup, `{spec: {replicas: 0}}`)},
		"admission is in a rollout":            {f.RollingOut},
		"the health lease is 10m old":          {f.Silent},
		"does not trust Kyverno's certificate": {f.FailedCall("x509: certificate signed by unknown authority")},
	} {
		f.Run(t, want, given, func(t *testing.T, c *f.Cluster) {
			f.Says(t, strings.Join(c.Snapshot().Warnings(time.Now()), "\n"), want)
		})
	}
}
