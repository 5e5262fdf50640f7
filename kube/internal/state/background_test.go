package state_test

import (
	"fmt"
	"testing"

	f "github.com/kytop/kytop/kube/internal/fixture"
)

func TestQueuesShowTheErrorAndTheMissingRight(t *testing.T) {
	const refused = `secrets "a" is forbidden: User "b" cannot create resource "secrets" in API group "" in the namespace "c"`
	ofVariableKind := f.Rule("Pod", `generate: {apiVersion: v1, kind: "{{kind}}"}`)
	event := f.Create(`{apiVersion: v1, kind: Event, metadata: {name: e, namespace: default}, reason: PolicyError,
  reportingComponent: kyverno-generate, involvedObject: {kind: ClusterPolicy, name: team}, message: %q}`, refused)
	for name, each := range map[string]struct {
		given f.Given
		says  []string
	}{
		"a right that only an error names": {
			given: f.Given{ofVariableKind, f.UpdateRequest("a", refused), f.UpdateRequest("b", "")},
			says:  []string{"team Pending 2", "is forbidden", "no get, create on secrets", "kytop-secrets"},
		},
		"an Event that outlasts its request": {given: f.Given{ofVariableKind, event}, says: []string{"team None 0", "on secrets"}},
		"a mutate-existing rule": {
			given: f.Given{f.Rule("Pod", "mutate: {targets: [{apiVersion: v1, kind: Secret}]}")},
			says:  []string{"team None 0", "no get, update on secrets", "- update", "!- create"},
		},
		"a rule that works": {
			given: f.Given{f.Rule("Pod", "generate: {apiVersion: v1, kind: ConfigMap}")}, says: []string{"!team", "!ClusterRole"},
		},
	} {
		f.Run(t, name, each.given, func(t *testing.T, c *f.Cluster) {
			snapshot := c.Snapshot()
			said, _ := snapshot.BackgroundRoles()
			queues, _ := snapshot.Queues()
			for _, queue := range queues {
				said += fmt.Sprintln(queue.Key, queue.State, queue.Count, queue.Error, queue.Lacks)
			}
			f.Says(t, said, each.says...)
		})
	}
}
