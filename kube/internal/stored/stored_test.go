package stored

import (
	"encoding/json"
	"testing"

	"github.com/kytop/kytop/kube/plan"
)

var switchMode = plan.Step{
	Verb:       plan.Patch,
	Object:     plan.Ref{UID: "u"},
	Generation: 2,
	Changes:    []plan.Change{{Path: "/spec/mode", Before: plan.Value("Audit"), After: plan.Value("Enforce")}},
}

func TestReadingBackNoticesWhatTheServerAltered(t *testing.T) {
	for object, want := range map[string]plan.Status{
		`{"spec":{"mode":"Enforce"}}`: plan.Done,
		`{"spec":{"mode":"Audit"}}`:   plan.Altered,
		`{"spec":{}}`:                 plan.Altered,
	} {
		outcome := plan.Outcome{Step: switchMode, Status: plan.Done}
		ReadBack(&outcome, json.RawMessage(object))
		if outcome.Status != want {
			t.Errorf("%s gives %s: %s", object, outcome.Status, outcome.Detail)
		}
	}
}

func TestPreconditions(t *testing.T) {
	for object, want := range map[string]bool{
		`{"metadata":{"uid":"u","generation":2},"spec":{"mode":"Audit"}}`:   true,
		`{"metadata":{"uid":"v","generation":2},"spec":{"mode":"Audit"}}`:   false,
		`{"metadata":{"uid":"u","generation":3},"spec":{"mode":"Audit"}}`:   false,
		`{"metadata":{"uid":"u","generation":2},"spec":{"mode":"Enforce"}}`: false,
	} {
		if got := StillHolds(switchMode, json.RawMessage(object)); got != want {
			t.Errorf("%s: %t", object, got)
		}
	}
}
