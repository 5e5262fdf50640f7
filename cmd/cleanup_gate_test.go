package cmd

import (
	"testing"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
)

func TestGate(t *testing.T) {
	run := &kube.CleanupRun{Verdicts: []*kube.CleanupVerdict{
		{Type: &plan.Ref{}, UID: "a", Outcome: kube.CleanupDeletes},
		{Type: &plan.Ref{}, UID: "b", Outcome: kube.CleanupUnknown},
		{Type: &plan.Ref{}, UID: "c", Outcome: kube.CleanupKeeps},
	}}
	run.Count.Unknown = 1
	twice := kube.Preview{Runs: []*kube.CleanupRun{run, run}}
	for name, each := range map[string]struct {
		gate gate
		want exitStatus
	}{
		"no gate":                       {},
		"a deletion":                    {gate: gate{outcomes: []string{"deleted"}}, want: findings},
		"an error that may be hidden":   {gate: gate{outcomes: []string{"error"}}, want: incomplete},
		"too many":                      {gate: gate{bounded: true}, want: findings},
		"perhaps too many":              {gate: gate{bounded: true, most: 1}, want: incomplete},
		"few enough, each counted once": {gate: gate{bounded: true, most: 2}},
	} {
		if got, why := each.gate.judge(twice); got != each.want {
			t.Errorf("%s: the status is %d (%s), want %d", name, got, why, each.want)
		}
	}
}
