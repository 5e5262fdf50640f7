package state_test

import (
	"maps"
	"testing"

	f "github.com/kytop/kytop/kube/internal/fixture"
)

func TestADeniedObjectsNameLeadsToItsWorkload(t *testing.T) {
	given := f.Given{
		f.Enforces, f.Object("daemonsets payments/agent", ""),
		f.Object("replicasets payments/web-7f9c4d", "ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}]"),
		f.Object("jobs payments/etl-29970120", "ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: etl, controller: true}]"),
	}
	want := map[string]string{
		"web-7f9c4d-x7k2p": "Deployment payments/web", "etl-29970120-0-x7k2p": "CronJob payments/etl", "agent-x7k2p": "DaemonSet payments/agent",
		"new-kytoptry00-x7k2p": "Deployment payments/new", "gone-x7k2p": "Pod payments/gone-*", "gone-b4x9k": "Pod payments/gone-*",
		"my-https": "Pod payments/my-https", "agent-debug": "Pod payments/agent-debug",
	}
	for name := range want {
		given = append(given, f.Denied("pods payments/"+name, "check"))
	}
	f.Run(t, "Pods", given, func(t *testing.T, c *f.Cluster) {
		got := map[string]string{}
		for _, denial := range c.Snapshot().Denials {
			got[denial.Object.Name] = denial.Workload.String()
		}
		if !maps.Equal(got, want) {
			t.Errorf("got %v", got)
		}
	})
}
