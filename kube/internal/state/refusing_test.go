package state_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/internal/state"
)

func TestARefusalIsNewsWhileItsWorkloadIsStuck(t *testing.T) {
	const web = "replicasets payments/web-7f9c4d"
	refused := f.Given{
		f.Enforces, f.Object(web, "ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}]"),
		f.Denied("pods payments/web-7f9c4d-x7k2p", "check"), f.Denied("pods payments/web-7f9c4d-b4x9k", "check"), f.Denied("pods payments/debug", "check"),
	}
	stuck := f.Merge(web, `{spec: {replicas: 1}, status: {conditions: [{type: ReplicaFailure, status: "True"}]}}`)
	const deployment, pod = "Deployment payments/web 2 true", "Pod payments/debug 1 false"
	for name, each := range map[string]struct {
		given     f.Given
		namespace string
		after     time.Duration
		want      []string
	}{
		"stuck":                   {given: f.Given{stuck}, want: []string{deployment, pod}},
		"between two tries":       {given: f.Given{stuck}, after: 16 * time.Minute, want: []string{deployment}},
		"stuck for another cause": {given: f.Given{stuck}, after: time.Hour},
		"mended":                  {want: []string{pod}},
		"scaled to zero":          {given: f.Given{stuck, f.Merge(web, "{spec: {replicas: 0}}")}, want: []string{pod}},
		"in another namespace":    {given: f.Given{stuck}, namespace: "default"},
	} {
		f.Run(t, name, slices.Concat(refused, each.given), func(t *testing.T, c *f.Cluster) {
			var got []string
			for _, each := range state.RefusedNow(c.Snapshot(), each.namespace, f.Now.Add(each.after)) {
				got = append(got, fmt.Sprint(each.Workload.String(), " ", each.Times, each.Stuck))
			}
			if !slices.Equal(got, each.want) {
				t.Errorf("got %q", got)
			}
		})
	}
}
