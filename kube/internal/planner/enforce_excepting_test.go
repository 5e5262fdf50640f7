package planner_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/kytop/kytop/kube"
	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

func enforceExcepting(ctx context.Context, s *kube.Session) (*plan.Plan, error) {
	terms := kube.Except{Policy: s.Snapshot().Policies[0], For: ttl.When{By: time.Hour}, Reason: "agreed"}
	return s.PlanEnforceExcepting(ctx, kube.Switch{}, terms)
}

func TestEnforcingWithExceptionsIsOneChange(t *testing.T) {
	const action = "/spec/rules/0/validate/failureAction"
	failing := f.All(f.Audits, f.Failing("deployments payments/web", "autogen-check"), f.Failing("pods storefront/debug", "check"))
	run(t, map[string]scenario{
		"the plan": {given: f.Given{failing}, ask: enforceExcepting, says: []string{"excepting 2 workloads", "Audit → Enforce", "!risk:"}},
		"its undo": {
			given: f.Given{failing, f.Do(enforceExcepting)}, ask: f.Undo,
			says: []string{"patch ClusterPolicy team", "delete PolicyException policy-exceptions/payments-web", "storefront-debug"},
		},
		"no undo of the exceptions alone": {
			given: f.Given{failing, f.Do(enforceExcepting), f.Set(f.Team, "/spec/rules/0/name", "renamed")}, ask: f.Undo,
			says: []string{"error: ", "renamed"},
		},
		"an unknown impact stays a risk": {
			given: f.Given{failing, f.Set(f.Team, "/spec/background", "false"), f.Forbid("daemonsets")}, ask: enforceExcepting, says: []string{"risk: Impact unknown"},
		},
	})
	refused := f.Refuse(http.MethodPost, "policyexceptions", http.StatusForbidden, "no")
	f.Run(t, "an exception fails its dry run", f.Given{failing, refused, f.Do(enforceExcepting)}, func(t *testing.T, c *f.Cluster) {
		f.Says(t, c.Field(f.Team, action), "Audit")
	})
	f.Run(t, "an exception fails after it", f.Given{failing}, func(t *testing.T, c *f.Cluster) {
		session := c.Read()
		p, err := enforceExcepting(t.Context(), session)
		if err != nil {
			t.Fatal(err)
		}
		review, _ := session.Rehearse(t.Context(), p, nil)
		c.Change(refused)
		outcomes, _ := review.Apply(t.Context(), nil)
		f.Says(t, fmt.Sprint(review.Passed(), outcomes[0].Status, outcomes[2].Status, c.Field(f.Team, action)), "3failedcancelledAudit")
	})
}
