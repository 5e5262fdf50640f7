package state_test

import (
	"testing"
	"time"

	f "github.com/kytop/kytop/kube/internal/fixture"
)

func TestWhichReleasesRefuseWhenAMutatingPolicyErrors(t *testing.T) {
	errs := f.All(
		f.Create(`{apiVersion: policies.kyverno.io/v1, kind: MutatingPolicy, metadata: {name: labels, creationTimestamp: %q},
  spec: {matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}}}`, f.Ago(time.Hour)),
		f.Create(`{apiVersion: v1, kind: Event, metadata: {name: a, namespace: default}, reason: PolicyViolation, lastTimestamp: %q,
  reportingComponent: kyverno-admission, involvedObject: {kind: MutatingPolicy, name: labels}, message: "Pod payments/web: error; no"}`, f.Ago(0)))
	for version, denials := range map[string]int{"v1.17.2": 0, "v1.18.0": 1} {
		f.Run(t, version, f.Given{errs, f.Version(f.Admission, version)}, func(t *testing.T, c *f.Cluster) {
			if got := c.Snapshot().Denials; len(got) != denials {
				t.Errorf("got %d denials, want %d", len(got), denials)
			}
		})
	}
}
