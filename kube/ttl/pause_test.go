package ttl_test

import (
	"encoding/json"
	"testing"

	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

func TestResumeGivesBackWhatPauseFound(t *testing.T) {
	const comparison = `{"key":"{{ target.kind }}","operator":"Equals","value":"Pod","message":"kept"}`
	for name, each := range map[string]struct{ apiVersion, conditions string }{
		"no conditions":    {apiVersion: "kyverno.io/v2"},
		"all":              {apiVersion: "kyverno.io/v2", conditions: `,"conditions":{"all":[` + comparison + `]}`},
		"any":              {apiVersion: "kyverno.io/v2", conditions: `,"conditions":{"any":[` + comparison + `]}`},
		"CEL without any":  {apiVersion: "policies.kyverno.io/v1"},
		"CEL with its own": {apiVersion: "policies.kyverno.io/v1", conditions: `,"conditions":[{"name":"never","expression":"false"}]`},
	} {
		t.Run(name, func(t *testing.T) {
			edit := func(document json.RawMessage, change func(*ttl.Cleaner, json.RawMessage) (plan.Step, error)) (json.RawMessage, error) {
				cleaner, err := ttl.DecodeCleaner(plan.Ref{APIVersion: each.apiVersion}, document)
				if err != nil {
					t.Fatal(err)
				}
				step, err := change(cleaner, document)
				if err != nil {
					return nil, err
				}
				return step.Preview(document)
			}
			original := json.RawMessage(`{"metadata":{},"spec":{"schedule":"0 * * * *"` + each.conditions + `}}`)
			if _, err := edit(original, (*ttl.Cleaner).Resume); err == nil {
				t.Error("a policy that runs was resumed")
			}
			paused, err := edit(original, (*ttl.Cleaner).Pause)
			if _, again := edit(paused, (*ttl.Cleaner).Pause); err != nil || again == nil {
				t.Errorf("pausing gave %v, and pausing twice %v", err, again)
			}
			if resumed, err := edit(paused, (*ttl.Cleaner).Resume); err != nil || !plan.Same(resumed, original) {
				t.Errorf("resuming gave %s, %v", resumed, err)
			}
		})
	}
}
