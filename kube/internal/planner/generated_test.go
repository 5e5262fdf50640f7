package planner_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/backup"
	. "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/plan"
)

const (
	fenceRule = `{name: fence, match: {any: [{resources: {kinds: [Pod]}}]},
  generate: {apiVersion: v1, kind: ConfigMap, name: fence, namespace: payments, synchronize: true, data: {}}}`
	orphans = "/spec/rules/1/generate/orphanDownstreamOnPolicyDelete"
)

func generatedBy(rule, object string) Change {
	return Object(object, `labels: {generate.kyverno.io/policy-name: team, generate.kyverno.io/rule-name: `+rule+`}`)
}

var generates = Given{
	Enforces, Set(Team, "/spec/rules/-", fenceRule),
	generatedBy("fence", "configmaps payments/fence"), generatedBy("fence", "configmaps storefront/fence"), generatedBy("other", "configmaps payments/other"),
}

var generatingHook = Set(ValidatingHooks, "/webhooks/2/name", "gpol.validate.kyverno.svc-ignore")

func generatingPolicy(name string) Change {
	return Create(`{apiVersion: policies.kyverno.io/v1, kind: GeneratingPolicy,
  metadata: {name: %s, annotations: {kytop/converted-from: ClusterPolicy/team, kytop/converted-rule: fence}},
  spec: {evaluation: {synchronize: {enabled: true}},
    matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}}}`, name)
}

func TestGeneratedObjectsAreOrphanedFirst(t *testing.T) {
	const counted = "delete what it has generated: 2 ConfigMaps."
	const isReady = `{status: {conditionStatus: {ready: true}}}`
	ready := All(Do(shadow), generatingHook, Merge("validatingpolicies team-check", isReady), Merge("generatingpolicies team", isReady))
	restore := func(overwrite bool, rules string) Planner {
		return func(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
			entries, err := backup.ReadManifests([]string{"-"}, strings.NewReader(
				`{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: team}, spec: {rules: [`+rules+`]}}`))
			if err != nil {
				return nil, err
			}
			return session.PlanRestore(ctx, entries, kube.Restore{Overwrite: overwrite})
		}
	}
	prune := func(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
		return session.PlanDelete(ctx, session.Snapshot().TTLs, true)
	}
	expired := Merge(Team, `{metadata: {labels: {cleanup.kyverno.io/ttl: 1m}}}`)

	Run(t, "by a cutover, whose undo restores the policy as it was", then(generates, ready), func(t *testing.T, c *Cluster) {
		Says(t, Describe(cutover(t.Context(), c.Read())), counted, "+   orphanDownstreamOnPolicyDelete: true")
		InOrder(t, c.Carry(cutover), "patch ClusterPolicy team: done", "delete ClusterPolicy team: done")
		c.Change(readyAgain)
		Says(t, c.Carry(Undo), "create ClusterPolicy team: done", "!patch ClusterPolicy")
		Says(t, c.Field(Team, orphans)+Describe(Undo(t.Context(), c.Read())), "!true", "Undo: Shadow")
	})
	Run(t, "by a restore that drops the rule", generates, func(t *testing.T, c *Cluster) {
		Says(t, Describe(restore(true, secondRule)(t.Context(), c.Read())), counted)
		InOrder(t, c.Carry(restore(true, secondRule)), "patch ClusterPolicy team: done", "patch ClusterPolicy team: done")
		c.Change(Do(Undo))
		Says(t, c.Field(Team, "/spec/rules"), "fence", "!orphan")
	})
	Run(t, "not by one that keeps it", generates, func(t *testing.T, c *Cluster) {
		Says(t, Describe(restore(true, fenceRule)(t.Context(), c.Read())), "patch ClusterPolicy team", "!orphan")
	})
	Run(t, "by the undo of a restore", then(generates, Remove(Team), Do(restore(false, fenceRule))), func(t *testing.T, c *Cluster) {
		Says(t, Describe(Undo(t.Context(), c.Read())), counted)
		InOrder(t, c.Carry(Undo), "patch ClusterPolicy team: done", "delete ClusterPolicy team: done")
	})
	Run(t, "by the delete of an expired policy", then(generates, expired), func(t *testing.T, c *Cluster) {
		InOrder(t, c.Carry(prune), "patch ClusterPolicy team: done", "delete ClusterPolicy team: done")
	})
	extended := Meanwhile(500*time.Millisecond, Merge(Team, `{metadata: {labels: {cleanup.kyverno.io/ttl: 9d}}}`))
	Run(t, "which an extension between the two steps stops", then(generates, expired), func(t *testing.T, c *Cluster) {
		Says(t, c.Carry(func(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
			defer c.Change(extended)
			return prune(ctx, session)
		}), "patch ClusterPolicy team: done", "delete ClusterPolicy team: conflict")
	})
	Run(t, "and the policy stays if that is refused", then(generates, expired), func(t *testing.T, c *Cluster) {
		c.Change(Refuse(http.MethodPatch, "/clusterpolicies/", http.StatusForbidden, "frozen"))
		Says(t, c.Carry(prune), "delete ClusterPolicy team: cancelled")
	})
	Run(t, "unless the rule orphans them itself", then(generates, Set(Team, orphans, "true"), expired), func(t *testing.T, c *Cluster) {
		Says(t, Describe(prune(t.Context(), c.Read())), "delete ClusterPolicy team", "!patch")
	})
}

func TestAGeneratingPolicyWrittenByHandIsASuccessor(t *testing.T) {
	for name, says := range map[string]string{"team": "so it adopts the generated objects", "fence": "Only a GeneratingPolicy named team would"} {
		Run(t, name, then(generates, generatingPolicy(name), Do(shadow)), func(t *testing.T, c *Cluster) {
			Says(t, Describe(cutover(t.Context(), c.Read())), says, "written by hand for rule fence", "!left behind", "!has no mode", "!delete GeneratingPolicy")
		})
	}
}

func TestAGeneratingPolicyIsInForceBehindAWebhookThatIgnoresFailures(t *testing.T) {
	ready := `{status: {conditionStatus: {ready: true}}}`
	given := then(generates, generatingPolicy("team"), generatingHook, Do(shadow), Merge("generatingpolicies team", "%s", ready), Merge("validatingpolicies team-check", "%s", ready))
	Run(t, "so the old policy goes", given, func(t *testing.T, c *Cluster) { Says(t, c.Carry(cutover), "delete ClusterPolicy team: done") })
}
