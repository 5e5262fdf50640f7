package planner_test

import (
	"fmt"
	"testing"

	"github.com/kytop/kytop/kube"
	. "github.com/kytop/kytop/kube/internal/fixture"
)

const (
	mutatingSuccessor = "mutatingpolicies team"
	tierIs            = `{"metadata":{"labels":{"tier":%q}}}`
)

// labelsConfigMaps is a mutate rule with its shadow, and Kyverno's work for the old rule.
func labelsConfigMaps(value, stored string) Given {
	const (
		hooks           = "mutatingwebhookconfigurations kyverno-resource-mutating-webhook-cfg"
		takesConfigMaps = `[{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps]}]`
	)
	rule := `mutate: {patchStrategicMerge: {metadata: {labels: {tier: "` + value + `"}}}}`
	return Given{
		Rule("ConfigMap", rule), Object("configmaps payments/settings", "labels: {tier: old}"), Do(shadow),
		Set(hooks, "/webhooks/0/rules", takesConfigMaps),
		func(c *Cluster) {
			c.Change(Set(hooks, "/webhooks/-", fmt.Sprintf("{name: mpol.validate.kyverno.svc-fail, failurePolicy: Fail, clientConfig: %s, rules: %s}",
				c.Field(hooks, "/webhooks/0/clientConfig"), takesConfigMaps)), Set(hooks, "/webhooks/1/clientConfig/service/path", "/mpol/team"))
		},
		Merge(mutatingSuccessor, `{status: {conditionStatus: {ready: true}}}`),
		MutateWhile(Team, "/kind", "ClusterPolicy", "payments/configmaps", fmt.Sprintf(tierIs, stored)),
	}
}

func TestCompareSetsWhatIsStoredSideBySide(t *testing.T) {
	edited := func(expression string) Change {
		return Set(mutatingSuccessor, "/spec/mutations", fmt.Sprintf("[{patchType: JSONPatch, jsonPatch: {expression: %q}}]", expression))
	}
	for name, each := range map[string]struct {
		then Change
		says []string
	}{
		"as converted":  {then: All(), says: []string{"agree on 1, differ on 0"}},
		"another value": {then: edited("[JSONPatch{op: 'add', path: '/metadata/labels/tier', value: 'tin'}]"), says: []string{`tier: "gold"`, `tier: "tin"`}},
		"too little":    {then: edited("[]"), says: []string{"differ on 1", `tier: "gold"`, `tier: "old"`}},
		"too much": {
			then: edited("[JSONPatch{op: 'add', path: '/metadata/labels', value: {'tier': 'gold', 'more': 'x'}}]"),
			says: []string{"metadata.labels.more: missing", `metadata.labels.more: "x"`},
		},
		"an error": {then: edited("[JSONPatch{op: 'add', path: '/data/a', value: object.missing}]"), says: []string{"admitted", "error: "}},
		"what kytop cannot work out": {
			then: Set(mutatingSuccessor, "/spec/mutations", `[{patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{}"}}]`),
			says: []string{"unknown: kytop cannot work out"},
		},
	} {
		Run(t, name, then(labelsConfigMaps("gold", "gold"), each.then), func(t *testing.T, c *Cluster) {
			session := c.Read()
			old, err := session.Snapshot().FindOldPolicy("team", "")
			var comparison kube.Comparison
			if err == nil {
				comparison, err = session.Compare(t.Context(), old.Ref)
			}
			Says(t, fmt.Sprint(err, comparison.Headline(), comparison.Differences), each.says...)
		})
	}
}

func TestACutoverComparesWhatIsStored(t *testing.T) {
	afterwards := func(value string) Change {
		return MutateWhile(Team, "/kind", "", "payments/configmaps", fmt.Sprintf(tierIs, value))
	}
	Run(t, "the same", then(labelsConfigMaps("gold", "gold"), afterwards("gold")), func(t *testing.T, c *Cluster) {
		Says(t, c.Field(mutatingSuccessor, "/spec"), "kytop-shadow", `"failurePolicy":"Ignore"`)
		Says(t, Describe(cutover(t.Context(), c.Read())), "put in force", "!twice")
		snapshot := c.Read().Snapshot()
		shadow, err := snapshot.FindPolicy("mpol/team", "")
		if err != nil || snapshot.Inert(shadow) != "it does nothing until its cutover" {
			t.Errorf("the shadow is not shown as one: %v", err)
		}
		Says(t, c.Carry(cutover), "delete ClusterPolicy team: done", "got the same answer")
		Says(t, c.Field(mutatingSuccessor, "/spec"), "!kytop-shadow", `"failurePolicy":"Fail"`)
	})
	Run(t, "another value", then(labelsConfigMaps("gold", "gold"), afterwards("tin"), readyAgain), func(t *testing.T, c *Cluster) {
		Says(t, c.Carry(cutoverOf("team", false)), `metadata.labels.tier was "gold", and is now "tin"`, "delete ClusterPolicy team: taken back")
		Says(t, c.Field(mutatingSuccessor, "/spec"), "kytop-shadow")
	})
	Run(t, "a rule that adds again", labelsConfigMaps("{{request.object.metadata.labels.tier || ''}}x", "oldx"), func(t *testing.T, c *Cluster) {
		Says(t, Describe(cutover(t.Context(), c.Read())), "is changed twice: metadata.labels.tier")
	})
}
