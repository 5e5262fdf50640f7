package planner_test

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kytop/kytop/kube"
	. "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/unstable"
)

const (
	actions = "/spec/validationActions"
	denial  = `admission webhook "vpol.validate.kyverno.svc-fail" denied the request: Policy team failed: No.`
)

// readyAgain does Kyverno's part once the old policy has been restored.
var readyAgain = Meanwhile(40*time.Second, Merge(Team, `{status: {conditions: [{type: Ready, status: "True"}]}}`))

func TestACutoverProvesItself(t *testing.T) {
	bystander := Object("configmaps payments/settings", "")
	judged := RefuseWhile(successor, actions, "Deny", http.MethodPatch, "/pods/a", denial)
	deletes := RefuseWhile(successor, actions, "Deny", http.MethodDelete, "/pods/", "no such key: kind")
	for name, each := range map[string]struct {
		then     Change
		force    bool
		says     []string
		cutsOver bool
	}{
		"no answer changes": {then: bystander, cutsOver: true, says: []string{"14 dry runs got the same answer before and once the old policy was gone"}},
		"a judged request is now denied": {then: judged, says: []string{
			"UPDATE of Pod payments/a was admitted, and is now denied by team (No.)", "--force would accept", "Everything is back as it was",
		}},
		"and that is forced": {then: judged, force: true, cutsOver: true, says: []string{"which --force accepts", "UPDATE of Pod payments/a was admitted"}},
		"no Pod can be deleted": {then: deletes, force: true, says: []string{
			"DELETE of Pod payments/a was admitted, and is now refused by the API server (no such key: kind)", "not even --force", "taken back",
		}},
		"another kind is refused": {
			then: All(bystander, RefuseWhile(successor, actions, "Deny", http.MethodPost, "/configmaps", denial)), force: true,
			says: []string{"CREATE of ConfigMap payments/settings was admitted", "not even --force"},
		},
		"access reviews fail": {
			then: RefuseWhile(successor, actions, "Deny", http.MethodPost, "selfsubjectaccessreviews", "no such key: name"), force: true,
			says: []string{"An access review was admitted, and is now refused"},
		},
		"a denial ends with the old policy": {
			then: All(RefuseWhile(Team, "/kind", "ClusterPolicy", http.MethodPost, "/pods", denial), readyAgain),
			says: []string{"once the old policy was gone", "was denied by team (No.), and is now admitted", "delete ClusterPolicy team: taken back"},
		},
		"a sampled object goes meanwhile": {
			then: Meanwhile(2*time.Second, Remove("pods payments/b")), cutsOver: true, says: []string{"8 dry runs got the same answer"},
		},
		"the user may send nothing about Pods": {
			then: All(forbidden(http.MethodPost), forbidden(http.MethodPatch), forbidden(http.MethodDelete)), cutsOver: true,
			says: []string{"No request that the old policy judged could be compared"},
		},
		"an exception is made during the wait": {
			then: Meanwhile(2*time.Second, excepted), force: true, says: []string{"PolicyException policy-exceptions/allowed would now have to be created"},
		},
		"the old policy is edited during the wait": {
			then: Meanwhile(2*time.Second, Set(Team, "/spec/rules/0/validate/failureAction", "Audit")), says: []string{"edited or replaced meanwhile"},
		},
	} {
		Run(t, name, then(shadowed, each.then), func(t *testing.T, c *Cluster) {
			Says(t, c.Carry(cutoverOf("team", each.force)), each.says...)
			want := `ClusterPolicy["Audit"]`
			if each.cutsOver {
				want = `["Deny"]`
			}
			if got := c.Field(Team, "/kind") + c.Field(successor, actions); got != want {
				t.Errorf("it leaves %s, want %s", got, want)
			}
		})
	}
	Run(t, "what was taken back is not undone again", then(shadowed, deletes, Do(cutover)), func(t *testing.T, c *Cluster) {
		Says(t, Describe(Undo(t.Context(), c.Read())), "Undo: Shadow")
	})
	Run(t, "the plan says what rights are lacking", then(shadowed, forbidden(http.MethodPatch)), func(t *testing.T, c *Cluster) {
		Says(t, Describe(cutover(t.Context(), c.Read())), "Some requests cannot be compared: you lack the right to update some of the objects")
	})
}

func forbidden(method string) Change {
	return Refuse(method, "/pods", http.StatusForbidden, `pods is forbidden: User "ana" cannot create resource "pods"`)
}

func TestACutoverCanBeRunAgain(t *testing.T) {
	keepsOld := Refuse(http.MethodDelete, "/clusterpolicies/", http.StatusInternalServerError, "etcd is away")
	Run(t, "after it has stopped halfway", then(shadowedWithTwin, Meanwhile(2*time.Second, keepsOld)), func(t *testing.T, c *Cluster) {
		Says(t, c.Carry(cutover), "To finish it, run kytop policy cutover team.", "To take it back, run kytop undo ")
		c.Change(Heal)
		Says(t, c.Carry(cutover), "delete ClusterPolicy team: done", "delete PolicyException policy-exceptions/allowed: done", "!patch")
		Says(t, Describe(cutover(t.Context(), c.Read())), "is gone already", "!delete")
	})
	Run(t, "when only an old exception is left", then(shadowedWithTwin, Remove(Team)), func(t *testing.T, c *Cluster) {
		Says(t, c.Carry(cutover), "delete PolicyException policy-exceptions/allowed: done")
		Says(t, c.Field(oldException, "/kind")+c.Field(twin, "/apiVersion"), "!PolicyException", "policies.kyverno.io")
	})
	Run(t, "after an exception was revoked", then(shadowedWithTwin, Remove(oldException), Do(cutover)), func(t *testing.T, c *Cluster) {
		Says(t, c.Field(twin, "/kind")+c.Field(successor, actions), "!PolicyException", "Deny")
	})
}

func TestASharedExceptionGoesWithItsLastPolicy(t *testing.T) {
	given := Given{
		Enforces, oldPolicy("tier", "more"), excepted, Set(oldException, "/spec/exceptions/-", "{policyName: tier, ruleNames: [more]}"),
		Do(shadowAll), loaded, Merge("validatingpolicies tier", `{status: {conditionStatus: {ready: true}}}`),
	}
	Run(t, "one after the other", given, func(t *testing.T, c *Cluster) {
		Says(t, c.Carry(cutover), "delete ClusterPolicy team: done", "!PolicyException")
		Says(t, c.Carry(cutoverOf("tier", false)), "delete PolicyException policy-exceptions/allowed: done")
	})
	Run(t, "not if the first has failed", given, func(t *testing.T, c *Cluster) {
		Says(t, c.Carry(func(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
			tier, _ := unstable.FindOriginal(session.Snapshot(), "tier", "")
			return session.PlanCutoverOf(ctx, kube.Cutover{Old: tier, After: []plan.Ref{oldTeam(session).Ref}})
		}), "delete ClusterPolicy tier: done", "needless another policy that it names still stands")
		Says(t, c.Field(oldException, "/kind"), "PolicyException")
	})
}

func TestACleanupPolicyIsCutOverByItsPreview(t *testing.T) {
	const sweep, deleting = "clustercleanuppolicies sweep", "deletingpolicies sweep"
	given := Given{
		Cleaner("0 * * * *", "Pod"), Set(sweep, "/spec/match/any/0/resources/namespaces", "[payments]"),
		Object("pods payments/a", ""), Object("pods storefront/b", ""),
	}
	byHand := func(condition string) Change {
		return Create(`{apiVersion: policies.kyverno.io/v1, kind: DeletingPolicy,
  metadata: {name: own, annotations: {kytop/converted-from: ClusterCleanupPolicy/sweep}},
  spec: {schedule: "0 * * * *", matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods]}]},
    conditions: [{name: only, expression: %q}]}}`, condition)
	}
	Run(t, "and undone", given, func(t *testing.T, c *Cluster) {
		Says(t, Describe(cutoverOf("sweep", false)(t.Context(), c.Read())), "Their previews agree on", "differ on 0", "!risk")
		InOrder(t, c.Carry(cutoverOf("sweep", false)), "create DeletingPolicy sweep: done", "delete ClusterCleanupPolicy sweep: done")
		Says(t, Describe(cutoverOf("sweep", false)(t.Context(), c.Read())), "is gone already")
		c.Change(Do(Undo))
		Says(t, c.Field(sweep, "/kind")+c.Field(deleting, "/kind"), "ClusterCleanupPolicy", "!DeletingPolicy")
	})
	Run(t, "never if the successor deletes more", then(given, byHand("true")), func(t *testing.T, c *Cluster) {
		Says(t, Describe(cutoverOf("sweep", true)(t.Context(), c.Read())), "error: its successor would delete what the old policy keeps", "Pod storefront/b")
	})
	Run(t, "with a risk if it deletes less", then(given, byHand("false")), func(t *testing.T, c *Cluster) {
		Says(t, Describe(cutoverOf("sweep", false)(t.Context(), c.Read())), "risk: Their previews", "differ on 1: Pod payments/a", "!create")
	})
	Run(t, "with a risk if its objects cannot be read", then(given, Forbid("pods")), func(t *testing.T, c *Cluster) {
		Says(t, Describe(cutoverOf("sweep", false)(t.Context(), c.Read())), "risk: It is unknown whether they agree")
	})
}

func TestAWaitDoesNotReadTheClusterAgainAndAgain(t *testing.T) {
	Run(t, "for the whole minute", then(shadowed, Unset(successor, "/status")), func(t *testing.T, c *Cluster) {
		session := c.Read()
		p, err := cutover(t.Context(), session)
		if err != nil {
			t.Fatal(err)
		}
		var requests atomic.Int64
		c.Change(Counted(&requests))
		outcomes := c.Apply(session, p)
		if t.Logf("%d requests", requests.Load()); requests.Load() > 250 || outcomes[1].Status != plan.Failed {
			t.Errorf("it ends in %v", outcomes)
		}
	})
}

func TestATwinsOldDeadlineDoesNotHoldBackATakeBack(t *testing.T) {
	const label = "{metadata: {labels: {cleanup.kyverno.io/ttl: %q}}}"
	refused := RefuseWhile(successor, actions, "Deny", http.MethodDelete, "/pods/", "no")
	given := then(shadowedWithTwin, Merge(twin, label, "2020-01-01"), Merge(oldException, label, "2030-01-01"), refused)
	Run(t, "though it has passed", given, func(t *testing.T, c *Cluster) {
		Says(t, c.Carry(cutover)+c.Field(successor, actions), "Everything is back", "Audit")
	})
}
