package state_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/policy"
)

func team(t *testing.T, snapshot *state.Snapshot) *policy.Policy {
	t.Helper()
	p, err := snapshot.FindPolicy("team", "")
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestImpact(t *testing.T) {
	const web, strict = "deployments payments/web", "validate: {allowExistingViolations: false, deny: {}}"
	failingWeb := f.All(f.Audits, f.Failing(web, "autogen-check"))
	// With this, kytop cannot make up for missing reports.
	opaque, debug := f.NeedsRegistry, f.Object("pods payments/debug", "")
	noScan := f.Set(f.Team, "/spec/background", "false")
	for name, each := range map[string]struct {
		given f.Given
		// refused is each workload's name and effect.
		refused, unknown string
		leftOut          state.LeftOut
	}{
		"a Deployment's Pods": {given: f.Given{failingWeb}, refused: "web pods"},
		"a bare Pod": {
			given:   f.Given{f.Audits, f.Failing("pods payments/debug", "check")},
			refused: "debug recreation",
		},
		"no existing violations allowed": {given: f.Given{f.Rule("Deployment", strict), f.Failing(web, "check")}, refused: "web updates"},
		"nor does a rule with preconditions allow them": {
			given: f.Given{
				f.Rule("Deployment", `preconditions: [{key: "{{ request.namespace }}", operator: Equals, value: payments}], validate: {deny: {}}`),
				f.Failing(web, "check"),
			},
			refused: "web updates",
		},
		"a filtered namespace": {
			given: f.Given{f.Audits, f.Failing("pods monitoring/agent", "check")}, leftOut: state.LeftOut{Excluded: 1},
		},
		"an override to Audit": {
			given: f.Given{
				failingWeb, f.Set(f.Team, "/spec/rules/0/validate/failureActionOverrides", "[{action: Audit, namespaces: [payments]}]"),
			},
			leftOut: state.LeftOut{StayAudit: 1},
		},
		"an exception that no scan has seen": {
			given:   f.Given{failingWeb, f.Exception("policy-exceptions", "check, autogen-check", "namespaces: [payments]")},
			leftOut: state.LeftOut{Excepted: 1},
		},
		"an exception that Kyverno ignores": {
			given: f.Given{failingWeb, f.Exception("payments", "check, autogen-check", "namespaces: [payments]")}, refused: "web pods",
		},
		"a scan that is not whole": {
			given: f.Given{failingWeb, opaque, f.Object("deployments payments/api", "")}, refused: "web pods", unknown: "Deployment payments/api",
		},
		"a rule for UPDATE only": {
			given: f.Given{f.Audits, f.Set(f.Team, "/spec/rules/0/match/any/0/resources/operations", "[UPDATE]")}, unknown: "CREATE",
		},
		"no background scan":        {given: f.Given{f.Audits, opaque, debug, noScan}, unknown: "background is off"},
		"kytop's scan in its place": {given: f.Given{f.Audits, debug, noScan}, refused: "debug recreation", leftOut: state.LeftOut{Excluded: 10}},
		"no reports controller":     {given: f.Given{f.Audits, opaque, debug, f.Remove(f.Reports)}, unknown: "no reports controller"},
		"unreadable reports":        {given: f.Given{failingWeb, opaque, f.Forbid("policyreports")}, unknown: "forbidden"},
		"frozen reports": {
			given: f.Given{f.Audits, opaque, debug, f.Result(web, "autogen-check", "pass", 24*time.Hour)}, unknown: "frozen",
		},
		"a match condition on the webhook": {
			given:   f.Given{failingWeb, f.Set(f.ValidatingHooks, "/webhooks/0/matchConditions", `[{name: not-ci, expression: "request.userInfo.username != 'ci'"}]`)},
			refused: "web pods", unknown: "not-ci",
		},
	} {
		f.Run(t, name, each.given, func(t *testing.T, c *f.Cluster) {
			session := c.Read()
			p := team(t, session.Snapshot())
			impact, err := session.WithObjects(t.Context(), p).Impact(p, state.Switch{}, time.Now())
			var refused []string
			for _, finding := range impact.Refused {
				refused = append(refused, finding.Workload.Name, string(impact.EffectOn(finding)))
			}
			if got := strings.Join(refused, " "); err != nil || got != each.refused || impact.LeftOut != each.leftOut {
				t.Errorf("it refuses %q and leaves out %+v: %v", got, impact.LeftOut, err)
			}
			if (impact.Unknown == "") != (each.unknown == "") {
				t.Errorf("unknown: %q, want %q", impact.Unknown, each.unknown)
			}
			f.Says(t, impact.Headline(), each.unknown)
		})
	}
}

func TestWhyReportsMayNotShowEverything(t *testing.T) {
	scanned := f.All(f.Audits, f.Result("pods payments/web", "check", "pass", 0))
	for name, each := range map[string]struct {
		given  f.Given
		caveat string
	}{
		"they do":             {given: f.Given{scanned}},
		"no results":          {given: f.Given{f.Audits}, caveat: "not scanned: team (no results)"},
		"scans turned off":    {given: f.Given{scanned, f.Flag(f.Reports, "--backgroundScan=false")}, caveat: "background scans are off"},
		"no ready controller": {given: f.Given{scanned, f.Merge(f.Reports, `{status: {readyReplicas: 0}}`)}, caveat: "is not running"},
	} {
		f.Run(t, name, each.given, func(t *testing.T, c *f.Cluster) {
			caveats := c.Snapshot().ReportCaveats(time.Now())
			if (len(caveats) == 0) != (each.caveat == "") {
				t.Errorf("the caveats are %q", caveats)
			}
			f.Says(t, fmt.Sprint(caveats), each.caveat)
		})
	}
}

func TestWhatEnforceWouldNeverRefuse(t *testing.T) {
	f.Run(t, "by namespace and kind", f.Given{f.Audits}, func(t *testing.T, c *f.Cluster) {
		snapshot := c.Snapshot()
		for object, want := range map[string]bool{
			"pods payments/web": false, "replicasets payments/web": false, "pods monitoring/web": true, "deployments kube-system/web": true,
		} {
			if got := snapshot.Unjudged(team(t, snapshot), c.Ref(object)); got != want {
				t.Errorf("%s: %t", object, got)
			}
		}
	})
}
