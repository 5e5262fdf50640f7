package planner_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/backup"
	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/plan"
)

func TestRestoreSwitchesNoOtherPolicyOff(t *testing.T) {
	restore := func(kind, metadata, spec string) f.Planner {
		return func(ctx context.Context, s *kube.Session) (*plan.Plan, error) {
			entries, err := backup.Parse(strings.NewReader(fmt.Sprintf("{apiVersion: policies.kyverno.io/v1, kind: %s, metadata: {%s}, spec: {%s}}", kind, metadata, spec)))
			if err != nil {
				return nil, err
			}
			return s.PlanRestore(ctx, entries, kube.Restore{Overwrite: true})
		}
	}
	const timeout = "webhookConfiguration: {timeoutSeconds: 5}"
	selective := restore("ValidatingPolicy", "name: prod", "matchConstraints: {namespaceSelector: {matchLabels: {tier: prod}}}")
	twin, first := restore("NamespacedValidatingPolicy", "name: same, namespace: payments", timeout),
		f.OfKind("NamespacedValidatingPolicy", "storefront/same", "pods", "", timeout)
	run(t, map[string]scenario{
		"a selector on 1.18": {given: f.Given{f.Release("v1.18.2")}, ask: selective, says: []string{"+     timeoutSeconds: 10", "would switch other policies off"}},
		"over a policy":      {given: f.Given{f.Release("v1.18.2"), f.CEL("prod", "Audit")}, ask: selective, says: []string{"patch", " timeoutSeconds: 10"}},
		"a selector on 1.19": {ask: selective, says: []string{"create ValidatingPolicy prod", "!timeoutSeconds"}},
		"a twin on 1.17.1":   {given: f.Given{f.Release("v1.17.1"), first}, ask: twin, says: []string{"would freeze", "!create "}},
		"a twin on 1.17.2":   {given: f.Given{f.Release("v1.17.2"), first}, ask: twin, says: []string{"create NamespacedValidatingPolicy"}},
	})
}

func TestANewDeadlineSaysThatARuleRefusesItsDelete(t *testing.T) {
	run(t, map[string]scenario{"a deny rule": {
		given: f.Given{f.Protects, f.Expiring("pods payments/old", "2h"), f.Merge("pods payments/old", "{spec: {hostname: kept}}")},
		ask:   f.ExtendAll, says: []string{"will not act on this deadline: rule check of ClusterPolicy team refuses its DELETE"},
	}})
}
