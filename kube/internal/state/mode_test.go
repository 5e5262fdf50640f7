package state_test

import (
	"testing"
	"time"

	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/policy"
)

func TestModeInANamespace(t *testing.T) {
	exclude := f.Set(f.Team, "/spec/rules/0/exclude", "{any: [{resources: {namespaces: [payments]}}]}")
	condition := f.Set(f.ValidatingHooks, "/webhooks/0/matchConditions", `[{name: not-ci, expression: "request.userInfo.username != 'ci'"}]`)
	for name, each := range map[string]struct {
		given           f.Given
		namespace, note string
		mode            policy.Mode
	}{
		"judged":            {namespace: "payments", mode: policy.Enforce},
		"skipped":           {namespace: "kube-system", mode: policy.None, note: "skipped"},
		"filtered":          {namespace: "monitoring", mode: policy.None, note: "resourceFilters"},
		"excluded":          {given: f.Given{exclude}, namespace: "payments", mode: policy.None, note: "excludes everything in payments"},
		"a match condition": {given: f.Given{condition}, namespace: "payments", mode: policy.Uncertain, note: "not-ci"},
		"admission is off":  {given: f.Given{f.Set(f.Team, "/spec/admission", "false")}, namespace: "payments", mode: policy.Audit},
	} {
		f.Run(t, name, append(f.Given{f.Enforces}, each.given...), func(t *testing.T, c *f.Cluster) {
			snapshot := c.Snapshot()
			mode, note := snapshot.ModeIn(team(t, snapshot), each.namespace)
			if mode != each.mode {
				t.Errorf("the mode is %s (%s), want %s", mode, note, each.mode)
			}
			f.Says(t, note, each.note)
		})
	}
}

func TestWhyAPolicyIsInert(t *testing.T) {
	for want, given := range map[string]f.Given{
		"kube-system is skipped": {f.Enforces, f.Set(f.Team, "/spec/rules/0/match/any/0/resources/namespaces", "[kube-system]")},
		"unfinished rollout":     {f.Enforces, f.Unset(f.Team, "/status"), f.RollingOut},
		"is not installed":       {f.Rule("example.com/v1/Widget", "validate: {deny: {}}")},
		"no webhook sends":       {f.Enforces, f.Remove(f.ValidatingHooks)},
	} {
		f.Run(t, want, given, func(t *testing.T, c *f.Cluster) {
			snapshot := c.Snapshot()
			f.Says(t, snapshot.Inert(team(t, snapshot)), want)
		})
	}
}

func TestSwitchSaysWhatFollows(t *testing.T) {
	for name, each := range map[string]struct {
		given  f.Given
		change state.Switch
		says   []string
	}{
		"to Enforce": {
			given:  f.Given{f.Audits, f.Failing("deployments payments/web", "autogen-check")},
			change: state.Switch{To: policy.Enforce},
			says:   []string{"Audit → Enforce", "risk: 1 workload will be unable", "payments: Deployment web", "blocks everything"},
		},
		"to the mode that it has": {given: f.Given{f.Audits}, change: state.Switch{To: policy.Audit}, says: []string{"needs no change"}},
		"in a filtered namespace": {
			given:  f.Given{f.Enforces},
			change: state.Switch{To: policy.Audit, In: "monitoring"},
			says:   []string{"monitoring is filtered", "!risk"},
		},
		"in no namespace": {
			given:  f.Given{f.Enforces},
			change: state.Switch{To: policy.Audit, In: "typo"},
			says:   []string{"error: namespace"},
		},
		"in an outage": {
			given:  f.Given{f.Enforces, f.Down},
			change: state.Switch{To: policy.Audit},
			says:   []string{"error: Kyverno is down"},
		},
		"on Kyverno 1.20": {
			given:  f.Given{f.Enforces, f.Version(f.Admission, "v1.20.0")},
			change: state.Switch{To: policy.Audit},
			says:   []string{"refuses to create"},
		},
	} {
		f.Run(t, name, each.given, func(t *testing.T, c *f.Cluster) {
			snapshot := c.Snapshot()
			f.Says(t, f.Describe(snapshot.PlanSwitch(team(t, snapshot), each.change, time.Now())), each.says...)
		})
	}
}

func TestMigrateNeedsPerRuleActions(t *testing.T) {
	deprecated := f.All(f.Rule("Pod", "validate: {deny: {}}"), f.Set(f.Team, "/spec/validationFailureAction", "Enforce"))
	for version, want := range map[string]string{
		"v1.19.0": "No rule changes its mode",
		"v1.12.7": "error: Kyverno v1.12.7 has no per-rule",
	} {
		f.Run(t, version, f.Given{deprecated, f.Version(f.Admission, version)}, func(t *testing.T, c *f.Cluster) {
			snapshot := c.Snapshot()
			f.Says(t, f.Describe(snapshot.PlanMigrate(team(t, snapshot), time.Now())), want)
		})
	}
}
