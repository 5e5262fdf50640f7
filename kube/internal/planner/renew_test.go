package planner_test

import (
	"context"
	"testing"
	"time"

	"github.com/kytop/kytop/kube"
	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

const allowed = "polex policy-exceptions/allowed"

func renew(length time.Duration) f.Planner {
	return func(ctx context.Context, s *kube.Session) (*plan.Plan, error) {
		return s.PlanRenew(ctx, s.Snapshot().Exceptions, ttl.When{By: length})
	}
}

func revoke(ctx context.Context, s *kube.Session) (*plan.Plan, error) {
	return s.PlanRevoke(ctx, s.Snapshot().Exceptions)
}

func TestRenewingAndRevoking(t *testing.T) {
	lasting := f.All(f.Enforces, f.Exception("policy-exceptions", "check", "kinds: [Pod]"))
	timed := f.All(lasting, f.Merge(allowed, "{metadata: {labels: {cleanup.kyverno.io/ttl: 2h}}}"))
	withExpiresAt := f.All(f.CEL("labels", "Deny"), f.Create(`{apiVersion: policies.kyverno.io/v1, kind: PolicyException,
  metadata: {name: e, namespace: policy-exceptions}, spec: {policyRefs: [{kind: ValidatingPolicy, name: labels}], expiresAt: %q}}`, f.Ago(time.Hour)))
	wait := func(*f.Cluster) { time.Sleep(3 * time.Hour) }
	run(t, map[string]scenario{
		"a TTL counts from now":    {given: f.Given{timed}, ask: renew(3 * time.Hour), says: []string{"2026-12-25T1500", "team goes on passing over Pod"}},
		"a renewal never shortens": {given: f.Given{timed}, ask: renew(time.Hour), says: []string{"error: ", "lasts until"}},
		"nor gives a first end":    {given: f.Given{lasting}, ask: renew(time.Hour), says: []string{"error: ", "never expires"}},
		"expiresAt":                {given: f.Given{withExpiresAt}, ask: renew(time.Hour), says: []string{"2026-12-25T13:00:", "touch: "}},
		"revoking":                 {given: f.Given{timed}, ask: revoke, says: []string{"delete PolicyException", "team applies again to Pod"}},
		"undoing that":             {given: f.Given{timed, f.Do(revoke)}, ask: f.Undo, says: []string{"create PolicyException", "2026-12-25T140000Z"}},
		"undoing it too late":      {given: f.Given{timed, f.Do(revoke), wait}, ask: f.Undo, says: []string{"error: ", "TTL ran out"}},
	})
}
