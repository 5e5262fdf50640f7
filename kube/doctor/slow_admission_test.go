package doctor_test

import (
	"slices"
	"testing"

	"github.com/kytop/kytop/kube/doctor"
	f "github.com/kytop/kytop/kube/internal/fixture"
)

func TestOnlyAPolicyThatRequestsWaitForCanTimeThemOut(t *testing.T) {
	const enforcedInProd = `{spec: {validationFailureActionOverrides: [{action: Enforce, namespaces: [prod]}]}}`
	for name, each := range map[string]struct {
		policy         f.Change
		severity, says string
	}{
		"Audit":                {policy: f.Audits, severity: "info", says: "after it has answered"},
		"Audit with a warning": {policy: f.All(f.Audits, f.Merge(f.Team, `{spec: {emitWarning: true}}`)), severity: "warning", says: "times out"},
		"Enforce somewhere":    {policy: f.All(f.Audits, f.Merge(f.Team, enforcedInProd)), severity: "warning", says: "times out"},
		"a mutation":           {policy: f.Rule("Pod", `mutate: {patchStrategicMerge: {}}`), severity: "warning", says: "times out"},
	} {
		f.Run(t, name, f.Given{each.policy, f.Replicas(f.Evaluations("team", 10, 8))}, func(t *testing.T, c *f.Cluster) {
			findings, _ := doctor.Examine(c.Snapshot(), f.Now)
			i := slices.IndexFunc(findings, func(finding doctor.Finding) bool { return finding.Check == "slow-admission" })
			if i < 0 || findings[i].Severity != each.severity {
				t.Fatalf("got %+v", findings)
			}
			f.Says(t, findings[i].Message, each.says)
		})
	}
}
