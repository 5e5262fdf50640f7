package planner_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/kytop/kytop/kube"
	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

func except(typed, policy string) f.Planner {
	return func(ctx context.Context, s *kube.Session) (*plan.Plan, error) {
		object, err := s.Snapshot().Resolve(typed, "payments")
		p, policyErr := s.Snapshot().FindPolicy(policy, "payments")
		if err = errors.Join(err, policyErr); err != nil {
			return nil, err
		}
		return s.PlanExcept(ctx, kube.Except{Object: object, Policy: p, For: ttl.When{By: time.Hour}, Reason: "agreed"})
	}
}

func TestExcepting(t *testing.T) {
	web := f.All(f.Object("deployments payments/web", ""),
		f.Merge("deployments payments/web", `{spec: {selector: {matchLabels: {app: web}}}}`))
	nightly := f.All(f.Object("cronjobs payments/nightly", ""),
		f.Merge("cronjobs payments/nightly", `{spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: a, image: etl}]}}}}}}`))
	run(t, map[string]scenario{
		"a Deployment, from an old kind": {
			given: f.Given{f.Enforces, web},
			ask:   except("deploy/web", "team"),
			says:  []string{"create PolicyException policy-exceptions/", "autogen-check", "app: web", "may not delete it", "!touch:"},
		},
		"a neighbour with the same labels": {
			given: f.Given{f.Enforces, web, f.Object("pods payments/web-debug", "labels: {app: web}")},
			ask:   except("deploy/web", "team"),
			says:  []string{"web-?????", "!web-*"},
		},
		"a Pod stands for its owner": {
			given: f.Given{f.Enforces, web,
				f.Object("pods payments/web-x", "ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}]")},
			ask:  except("pod/web-x", "team"),
			says: []string{"Except Deployment payments/web", "is for the owner"},
		},
		"from a CEL policy, on any operation": {
			given: f.Given{f.CEL("labels", "Deny"), web},
			ask:   except("deploy/web", "labels"),
			says:  []string{`request.operation == "DELETE" ? oldObject`, "touch: ValidatingPolicy labels", "!goes on exempting"},
		},
		"from a namespaced CEL policy": {
			given: f.Given{f.CEL("payments/labels", "Deny"), web},
			ask:   except("deploy/web", "labels"),
			says:  []string{"touch: ", "goes on exempting"},
		},
		"a CronJob run by hand, in CEL": {
			given: f.Given{f.CEL("labels", "Deny"), nightly},
			ask:   except("cronjob/nightly", "labels"),
			says:  []string{`owner.name == "nightly"`},
		},
		"a CronJob run by hand, in JMESPath": {
			given: f.Given{f.Enforces, nightly},
			ask:   except("cronjob/nightly", "team"),
			says:  []string{"name == 'nightly'", "image == 'etl'"},
		},
		"a workload that was refused": {
			given: f.Given{f.Enforces, f.Denied("deployments payments/web", "autogen-check")},
			ask:   except("deploy/web", "team"),
			says:  []string{"never created", "web-?????", "autogen-check"},
		},
		"a workload that nothing names": {given: f.Given{f.Enforces}, ask: except("deploy/web", "team"), says: []string{"error: ", "not found"}},
		"with exceptions turned off": {
			given: f.Given{f.Enforces, web, f.Flag(f.Admission, "--enablePolicyException=false")},
			ask:   except("deploy/web", "team"),
			says:  []string{"error: ", "features.policyExceptions.enabled"},
		},
	})
}
