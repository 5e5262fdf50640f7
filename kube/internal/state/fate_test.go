package state_test

import (
	"net/http"
	"testing"
	"time"

	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/internal/state"
)

func TestFateOfATTL(t *testing.T) {
	pod := f.Expiring("pods payments/debug", "2h")
	for name, each := range map[string]struct {
		given      f.Given
		willDelete string
		reason     string
	}{
		"all is well":  {given: f.Given{pod}, willDelete: state.Yes},
		"long overdue": {given: f.Given{f.Expiring("pods payments/debug", "30m")}, willDelete: state.Yes, reason: "has not"},
		"an invalid value": {
			given:      f.Given{f.Expiring("pods payments/debug", "1month")},
			willDelete: state.No,
			reason:     "cannot parse",
		},
		"no right to delete":     {given: f.Given{f.Expiring("configmaps payments/notes", "2h")}, willDelete: state.No, reason: "RBAC"},
		"no cleanup controller":  {given: f.Given{pod, f.Remove(f.Cleanup)}, willDelete: state.No, reason: "is installed"},
		"no ready replica":       {given: f.Given{pod, f.Merge(f.Cleanup, `{status: {readyReplicas: 0}}`)}, willDelete: state.No},
		"a filtered namespace":   {given: f.Given{f.Expiring("pods monitoring/debug", "2h")}, willDelete: state.Yes},
		"unreadable Deployments": {given: f.Given{pod, f.Forbid("deployments")}, willDelete: state.Unknown},
		"no access reviews": {
			given: f.Given{pod, f.Refuse(http.MethodPost, "/subjectaccessreviews", http.StatusForbidden, "no")}, willDelete: state.Unknown,
		},
		"a dead webhook on DELETE": {
			given:      f.Given{pod, f.Down, f.Set(f.ValidatingHooks, "/webhooks/0/rules/0/operations/-", "DELETE")},
			willDelete: state.No, reason: "blocks the delete",
		},
		"a finalizer that holds it": {
			given: f.Given{
				pod, f.Merge("pods payments/debug", `{metadata: {finalizers: [example.com/hold], deletionTimestamp: %q}}`, f.Ago(0)),
			},
			willDelete: state.No, reason: "example.com/hold",
		},
	} {
		f.Run(t, name, each.given, func(t *testing.T, c *f.Cluster) {
			snapshot := c.Snapshot()
			fate := snapshot.Fate(snapshot.TTLs[0], time.Now())
			if fate.WillDelete != each.willDelete {
				t.Errorf("the fate is %+v, want %s", fate, each.willDelete)
			}
			f.Says(t, fate.Reason, each.reason)
		})
	}
}

func TestFateOfACleanupPolicy(t *testing.T) {
	const yearly = "0 4 1 1 *"
	pods := f.All(f.Cleaner(yearly, "Pod"), f.Object("pods payments/done", ""))
	filtered := f.Merge(f.Config, `{data: {resourceFilters: "[Pod/?*,*,*]"}}`)
	for name, each := range map[string]struct {
		given                          f.Given
		willDelete, reason, candidates string
	}{
		"with its rights":    {given: f.Given{pods}, willDelete: state.Yes, candidates: "payments/done"},
		"without its rights": {given: f.Given{f.Cleaner(yearly, "Secret")}, willDelete: state.No, reason: "RBAC", candidates: "none"},
		"rights on one kind": {
			given:      f.Given{pods, f.Set("clustercleanuppolicies sweep", "/spec/match/any/0/resources/kinds/-", "Secret")},
			willDelete: state.Yes,
			reason:     "secrets",
		},
		"a resource filter":   {given: f.Given{pods, filtered}, willDelete: state.No, reason: "[Pod/?*,*,*]", candidates: "protect"},
		"filters before 1.14": {given: f.Given{pods, filtered, f.Version(f.Cleanup, "v1.13.4")}, willDelete: state.Yes},
		"a wildcard kind":     {given: f.Given{f.Cleaner(yearly, `"*"`)}, willDelete: state.No, reason: "wildcard"},
	} {
		f.Run(t, name, each.given, func(t *testing.T, c *f.Cluster) {
			snapshot := c.Snapshot()
			fate := snapshot.CleanerFate(snapshot.Cleaners[0], time.Now())
			if fate.WillDelete != each.willDelete {
				t.Errorf("the fate is %+v, want %s", fate, each.willDelete)
			}
			f.Says(t, fate.Reason, each.reason)
			f.Says(t, snapshot.Candidates(snapshot.Cleaners[0]), each.candidates)
		})
	}
}
