package planner_test

import (
	"context"
	"testing"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/backup"
	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

func TestExtendingANamespaceWarnsOfItsContents(t *testing.T) {
	withContents := func(ctx context.Context, s *kube.Session) (*plan.Plan, error) {
		return s.PlanExtend(ctx, lists.Filter(s.Snapshot().TTLs, (*ttl.Object).IsNamespace), ttl.When{By: time.Hour}, true)
	}
	trial := f.Expiring("namespaces trial", "3h")
	run(t, map[string]scenario{
		"Flux manages one": {
			given: f.Given{trial, f.Object("pods trial/debug", `labels: {cleanup.kyverno.io/ttl: 2h, kustomize.toolkit.fluxcd.io/name: apps}`)},
			ask:   withContents,
			says:  []string{"manages Pod trial/debug", "If it puts the old TTL 2h back", "!expires sooner"},
		},
		"Kyverno may not delete one": {
			given: f.Given{trial, f.Expiring("configmaps trial/notes", "2h")},
			ask:   withContents,
			says:  []string{"will not act on this deadline"},
		},
	})
}

func TestResumingWhatCannotBeListed(t *testing.T) {
	sweep := plan.Ref{APIVersion: "kyverno.io/v2", Kind: "ClusterCleanupPolicy", Resource: "clustercleanuppolicies", Name: "sweep"}
	pause := f.Do(func(ctx context.Context, s *kube.Session) (*plan.Plan, error) { return s.PlanPause(ctx, sweep) })
	resume := func(ctx context.Context, s *kube.Session) (*plan.Plan, error) { return s.PlanResume(ctx, sweep) }
	unlisted := func(kind, resource string) f.Given {
		return f.Given{f.Cleaner("0 * * * *", kind), pause, f.Forbid(resource)}
	}
	run(t, map[string]scenario{
		"Namespaces": {given: unlisted("Namespace", "namespaces"), ask: resume, says: []string{"type: sweep"}},
		"claims":     {given: unlisted("PersistentVolumeClaim", "persistentvolumeclaims"), ask: resume, says: []string{"type: sweep"}},
		"Pods":       {given: unlisted("Pod", "pods"), ask: resume, says: []string{"patch ClusterCleanupPolicy sweep", "!type:"}},
	})
}

func TestRestoringAMistypedKind(t *testing.T) {
	run(t, map[string]scenario{"in another case": {
		ask: func(ctx context.Context, s *kube.Session) (*plan.Plan, error) {
			mistyped := backup.Entry{Ref: plan.Ref{APIVersion: "kyverno.io/v2", Kind: "ClusterCleanUpPolicy", Name: "sweep"}}
			return s.PlanRestore(ctx, []backup.Entry{mistyped}, kube.Restore{})
		},
		says: []string{"its kind must be written ClusterCleanupPolicy"},
	}})
}
