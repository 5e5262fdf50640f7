package planner_test

import (
	"context"
	"strings"
	"testing"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/backup"
	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/plan"
)

func TestRestoring(t *testing.T) {
	const saved = `{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: team}, spec: {validationFailureAction: Enforce,
  rules: [{name: check, match: {any: [{resources: {kinds: [Pod]}}]}, validate: {pattern: {metadata: {labels: {team: "?*"}}}}}]}}`
	restore := func(text string, how kube.Restore) f.Planner {
		return func(ctx context.Context, s *kube.Session) (*plan.Plan, error) {
			entries, err := backup.Parse(strings.NewReader(text))
			if err != nil {
				return nil, err
			}
			return s.PlanRestore(ctx, entries, how)
		}
	}
	run(t, map[string]scenario{
		"a policy that enforces": {
			ask:  restore(saved, kube.Restore{}),
			says: []string{"create ClusterPolicy team", "risk: Impact unknown"},
		},
		"with a migration": {
			ask:  restore(saved, kube.Restore{Migrate: true}),
			says: []string{"migrated", " failureAction: Enforce", "!validationFailureAction"},
		},
		"what exists": {
			given: f.Given{f.Audits},
			ask:   restore(saved, kube.Restore{}),
			says:  []string{"skip ClusterPolicy team: it exists"},
		},
		"over what exists": {
			given: f.Given{f.Audits, f.Failing("deployments payments/web", "autogen-check")},
			ask:   restore(saved, kube.Restore{Overwrite: true}),
			says:  []string{"Audit → Enforce", "risk: team enforces again", "Deployment web"},
		},
		"another namespace's": {ask: restore(saved, kube.Restore{Namespace: "payments"}), says: []string{"it is outside payments"}},
		"what is not Kyverno's": {
			ask: restore(`{apiVersion: v1, kind: Secret, metadata: {name: key}}`, kube.Restore{}), says: []string{"use kubectl apply"},
		},
		"what has expired": {
			ask: restore(strings.Replace(saved, "name: team", `name: team, labels: {cleanup.kyverno.io/ttl: "2020-01-01"}`, 1),
				kube.Restore{}),
			says: []string{"its TTL ran out"},
		},
	})
}
