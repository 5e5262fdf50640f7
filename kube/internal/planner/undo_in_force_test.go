package planner_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/backup"
	. "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

// byAnother is a change that kytop makes on another machine, whose journal this one does not have.
func byAnother(planner Planner) Change { return Elsewhere(Do(planner)) }

func TestUndoIsJudgedByTheStateThatItLeaves(t *testing.T) {
	// stopped is a cutover that gives up waiting, with the successor promoted and the old policy in place.
	stopped := All(Unset(successor, "/status"), Do(cutover))
	auditsOnly := Given{Audits, Merge(Team, "{spec: {failurePolicy: Ignore}}"), excepted, Do(shadow), loaded}
	for name, each := range map[string]struct {
		given Given
		says  []string
	}{
		"a cutover has stopped": {then(shadowed, stopped), []string{"patch ValidatingPolicy team", "+   - Audit"}},
		"and someone has removed the old policy": {
			then(shadowed, stopped, Remove(Team)), []string{"error: cannot undo", "ValidatingPolicy team is the only policy in force"},
		},
		"and someone has put the old policy in Audit": {
			then(shadowed, stopped, Set(Team, "/spec/rules/0/validate/failureAction", "Audit")),
			[]string{"error: cannot undo", "rule check of ClusterPolicy team does not"},
		},
		"another has cut over from this shadow":  {then(shadowedWithTwin, byAnother(cutover)), []string{"error: cannot undo", "!delete"}},
		"which changed nothing in the successor": {then(auditsOnly, byAnother(cutover)), []string{"error: cannot undo", "is the only policy in force"}},
		"GitOps has created the old policy again": {
			then(shadowed, Do(cutover), Enforces), []string{"someone has created it again", "patch ValidatingPolicy team", "waits until Kyverno applies"},
		},
		"but in Audit": {then(shadowed, Do(cutover), Audits), []string{"error: cannot undo", "it exists again, and is not as it was"}},
		"someone has removed the successor": {
			then(shadowed, Do(cutover), Remove(successor)), []string{"create ClusterPolicy team: restored", "ValidatingPolicy team: it is gone already"},
		},
		"someone has put a part of its mode back": {
			then(shadowed, Do(cutover), Set(successor, actions, "[Audit]")), []string{"create ClusterPolicy team", "+   failurePolicy: Ignore"},
		},
		"someone has given it another mode": {
			then(shadowed, Do(cutover), Set(successor, actions, "[Warn]")), []string{"error: cannot undo", "work only together"},
		},
		"the successor has got an exception of its own": {
			then(shadowed, Do(cutover), byAnother(except("pod/a", "team"))), []string{"risk: ClusterPolicy team has nothing like PolicyException"},
		},
		"a later shadow has added a twin that a promoted successor relies on": {
			then(shadowed, excepted, Do(shadow), Set(successor, actions, "[Deny]")), []string{"error: cannot undo", "enforces, and relies on PolicyException"},
		},
	} {
		Run(t, name, each.given, func(t *testing.T, c *Cluster) { Says(t, Describe(Undo(t.Context(), c.Read())), each.says...) })
	}
}

func TestUndoingASwitchWithItsExceptions(t *testing.T) {
	const action = "/spec/rules/0/validate/failureAction"
	enforce := func(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
		return session.PlanEnforceExcepting(ctx, kube.Switch{}, kube.Except{Policy: oldTeam(session), For: ttl.When{By: time.Hour}, Reason: "soon"})
	}
	given := Given{Audits, Failing("pods payments/a", "check"), Do(enforce)}
	Run(t, "back in Audit by hand", then(given, Set(Team, action, "Audit")), func(t *testing.T, c *Cluster) {
		Says(t, c.Carry(Undo), "patch ClusterPolicy team: needless", "delete PolicyException", ": done")
		Says(t, Describe(Undo(t.Context(), c.Read())), "nothing to undo")
	})
	elsewhere := All(Unset(Team, action), Merge(Team, "{spec: {validationFailureAction: Enforce}}"))
	Run(t, "still enforcing in another way", then(given, elsewhere), func(t *testing.T, c *Cluster) {
		Says(t, Describe(Undo(t.Context(), c.Read())), "error: cannot undo")
	})
}

func TestUndoKeepsARestoredPolicyThatHasTakenOver(t *testing.T) {
	restore := func(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
		entries, err := backup.ReadManifests([]string{"-"}, strings.NewReader(`{apiVersion: policies.kyverno.io/v1, kind: ValidatingPolicy,
  metadata: {name: own, annotations: {kytop/converted-from: ClusterPolicy/team, kytop/converted-rule: check}},
  spec: {validations: [{expression: "true"}], matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods]}]}}}`))
		if err != nil {
			return nil, err
		}
		return session.PlanRestore(ctx, entries, kube.Restore{})
	}
	given := Given{Enforces, Do(restore), Merge("validatingpolicies own", `{status: {conditionStatus: {ready: true}}}`), Do(cutover)}
	Run(t, "until the cutover is undone", given, func(t *testing.T, c *Cluster) {
		session := c.Connect(kube.Options{Feeds: kube.History | kube.Policies, Once: true})
		history := session.Snapshot().History
		Says(t, Describe(session.PlanUndo(t.Context(), history[len(history)-1].ID)), "has replaced ClusterPolicy team since", "kytop undo "+history[0].ID)
	})
}
