package exception_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/exception"
	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

// except has kytop write an exception for one workload in payments.
func except(typed string) f.Change {
	return f.Do(func(ctx context.Context, s *kube.Session) (*plan.Plan, error) {
		object, err := s.Snapshot().Resolve(typed, "payments")
		if err != nil {
			return nil, err
		}
		return s.PlanExcept(ctx, kube.Except{
			Object: object,
			Policy: s.Snapshot().Policies[0],
			For:    ttl.When{By: time.Hour},
			Reason: "agreed",
		})
	})
}

func TestAWrittenExceptionCoversItsWorkloadAlone(t *testing.T) {
	const template = `{spec: {selector: {matchLabels: {app: web}},
  jobTemplate: {spec: {template: {spec: {containers: [{name: a, image: etl}]}}}}}}`
	for family, policy := range map[string]f.Change{"an old kind": f.Enforces, "CEL": f.CEL("team", "Deny")} {
		for _, kind := range []string{"deployments", "daemonsets", "cronjobs", "pods"} {
			workload := kind + " payments/web"
			given := f.Given{policy, f.Object(workload, ""), f.Merge(workload, template), except(kind + "/web")}
			f.Run(t, family+", "+kind, given, func(t *testing.T, c *f.Cluster) {
				snapshot := c.Snapshot()
				e, p := snapshot.Exceptions[0], snapshot.Policies[0]
				for key, want := range map[string]reach.Answer{
					"payments/web":   reach.Yes,
					"payments/api":   reach.No,
					"storefront/web": reach.No,
				} {
					object := c.Ref(kind + " " + key)
					request := reach.About(object).With(match.Create)
					request.Workload = object
					if got := reach.Covers(e, p, "check", request); got.Answer != want {
						t.Errorf("for %s: %v, want %v", object, got, want)
					}
				}
				if fit := e.Fit(p); fit.Useless || !e.ByKytop() || len(e.Mend().Changes) > 0 {
					t.Errorf("it fits as %+v, and its mend is %+v", fit, e.Mend())
				}
			})
		}
	}
}

func TestWhichConditionsNeedMending(t *testing.T) {
	for expression, needs := range map[string]bool{
		`object != null && object.metadata.name == "web"`:              true,
		`object.spec.replicas == 1`:                                    true,
		`has(object.metadata) && object.metadata.name == "web"`:        false,
		`request.operation != "DELETE" && object.metadata.name == "a"`: false,
		`request.namespace == "payments"`:                              false,
	} {
		raw := fmt.Appendf(nil, `{"spec":{"matchConditions":[{"name":"a","expression":%s}]}}`, plan.Value(expression))
		e, err := exception.Decode(plan.Ref{APIVersion: "policies.kyverno.io/v1", Kind: "PolicyException"}, raw)
		if err != nil || (len(e.Mend().Changes) > 0) != needs {
			t.Errorf("%s: %+v, %v", expression, e.Mend(), err)
		}
	}
}
