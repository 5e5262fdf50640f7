package forecast_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	f "github.com/kytop/kytop/kube/internal/fixture"
)

func TestWhatARunDoesByRelease(t *testing.T) {
	const namespaces = `resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [namespaces]}]`
	preview := f.Object("namespaces preview", `labels: {keep: "1"}`)
	only := func(constraints string) f.Change {
		return deleting(namespaces+", "+constraints, "object.metadata.name == 'preview'")
	}
	pod := f.Object("pods payments/done", `labels: {keep: "1", app.kubernetes.io/managed-by: kyverno}`)
	for name, each := range map[string]struct {
		given f.Given
		says  map[string]string
	}{
		"an exclusion by operation": {
			given: f.Given{preview, only(`excludeResourceRules: [{apiGroups: [""], resources: [namespaces], operations: [CREATE]}]`)},
			says:  map[string]string{"v1.18.2": "preview deleted", "v1.19.0": "preview kept", "latest": "preview unknown"},
		},
		"a selector that spares a Namespace": {
			given: f.Given{preview, only("namespaceSelector: {matchExpressions: [{key: keep, operator: DoesNotExist}]}")},
			says:  map[string]string{"v1.15.0": "preview deleted", "v1.16.4": "trap ignored-selector", "v1.19.0": "preview kept", "latest": "preview unknown"},
		},
		"a selector that picks one": {
			given: f.Given{preview, only("namespaceSelector: {matchExpressions: [{key: keep, operator: Exists}]}")},
			says:  map[string]string{"v1.18.2": "preview kept", "v1.19.0": "preview deleted"},
		},
		"namespaceObject": {
			given: f.Given{pod, deleting(strings.Replace(namespaces, "namespaces", "pods", 1), "namespaceObject.metadata.name == 'payments'")},
			says:  map[string]string{"v1.16.0": "done unknown", "v1.16.1": "done deleted"},
		},
		"NotEquals": {
			given: f.Given{pod, legacy("Pod", when("{{ target.metadata.labels.keep }}", "NotEquals", "always"))},
			says:  map[string]string{"v1.18.2": "done kept", "v1.19.0": "done deleted"},
		},
		"what Kyverno manages": {
			given: f.Given{pod, legacy("Pod", "")}, says: map[string]string{"v1.11.5": "done kept", "v1.12.0": "done deleted"},
		},
		"a kind that it may not list, after the run that failed": {
			given: f.Given{pod, legacy("Pod, Secret", ""), f.Merge("clustercleanuppolicies sweep", "{status: {lastExecutionTime: %q}}", f.Ago(48*time.Hour))},
			says:  map[string]string{"v1.14.5": "will=no; it has stopped", "v1.15.0": "will=yes"},
		},
		"the same, while that run may still be going": {
			given: f.Given{pod, legacy("Pod, Secret", ""), f.Merge("clustercleanuppolicies sweep",
				"{spec: {schedule: '* * * * *'}, status: {lastExecutionTime: %q}}", f.Ago(90*time.Second))},
			says: map[string]string{"v1.14.5": "will=unknown; its last run may be over"},
		},
	} {
		for tag, says := range each.says {
			f.Run(t, name+" on "+tag, append(slices.Clone(each.given), f.Release(tag)), func(t *testing.T, c *f.Cluster) { f.Says(t, describe(t, c), says) })
		}
	}
}

func TestARunMindsTheRulesThatRefuseADelete(t *testing.T) {
	kept := f.All(f.Protects, legacy("Pod", ""), f.Object("pods payments/old", ""), f.Merge("pods payments/old", "{spec: {hostname: kept}}"))
	for fate, given := range map[string]f.Given{"{no refused": {kept}, "{yes in part": {kept, f.Object("pods payments/done", "")}} {
		f.Run(t, fate, given, func(t *testing.T, c *f.Cluster) {
			s := c.Snapshot()
			f.Says(t, describe(t, c), "will=no; rule check of ClusterPolicy team refuses its DELETE", "cannot delete 1 of them")
			f.Says(t, fmt.Sprint(s.CleanerFate(s.Cleaners[0], time.Now())), fate)
		})
	}
}
