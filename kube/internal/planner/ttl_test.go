package planner_test

import (
	"context"
	"testing"
	"time"

	"github.com/kytop/kytop/kube"
	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

func setTTL(typed string, by time.Duration) f.Planner {
	return func(ctx context.Context, s *kube.Session) (*plan.Plan, error) {
		ref, err := s.Snapshot().Resolve(typed, "payments")
		if err != nil {
			return nil, err
		}
		object, err := s.ReadTTL(ctx, ref)
		if err != nil {
			return nil, err
		}
		return s.PlanSetTTL(ctx, []*ttl.Object{object}, ttl.When{By: by})
	}
}

func TestChangingATTL(t *testing.T) {
	trial := f.All(f.Expiring("namespaces trial", "3h"), f.Expiring("pods trial/debug", "2h"))
	extendTrial := func(contents bool) f.Planner {
		return func(ctx context.Context, s *kube.Session) (*plan.Plan, error) {
			return s.PlanExtend(ctx, s.Snapshot().TTLs[1:], ttl.When{By: time.Hour}, contents)
		}
	}
	run(t, map[string]scenario{
		"extending counts from the deadline": {
			given: f.Given{f.Expiring("pods payments/debug", "2h")}, ask: f.ExtendAll, says: []string{"14:00:00 UTC", "!type:"},
		},
		"extending what Kyverno may not delete": {
			given: f.Given{f.Expiring("configmaps payments/notes", "2h")},
			ask:   f.ExtendAll,
			says:  []string{"will not act on this deadline"},
		},
		"extending past the Namespace": {
			given: f.Given{f.Expiring("namespaces trial", "2h"), f.Expiring("pods trial/debug", "90m")},
			ask: func(ctx context.Context, s *kube.Session) (*plan.Plan, error) {
				return s.PlanExtend(ctx, s.Snapshot().TTLs[:1], ttl.When{By: 24 * time.Hour}, false)
			},
			says: []string{"Namespace trial expires sooner"},
		},
		"extending a Namespace alone": {
			given: f.Given{trial},
			ask:   extendTrial(false),
			says:  []string{"still expire sooner", "!patch Pod"},
		},
		"extending it with its contents": {given: f.Given{trial}, ask: extendTrial(true), says: []string{"patch Pod trial/debug"}},
		"removing": {
			given: f.Given{f.Expiring("pods payments/debug", "2h")},
			ask: func(ctx context.Context, s *kube.Session) (*plan.Plan, error) {
				return s.PlanRemoveTTL(ctx, s.Snapshot().TTLs)
			},
			says: []string{"Remove the TTL of Pod payments/debug", "no TTL"},
		},
		"a first TTL on a Namespace": {
			given: f.Given{f.Object("persistentvolumeclaims payments/data", "")},
			ask:   setTTL("ns/payments", time.Hour), says: []string{"1 PersistentVolumeClaim", "type: payments"},
		},
		"a shorter TTL on a Namespace": {
			given: f.Given{trial},
			ask:   setTTL("ns/trial", time.Hour),
			says:  []string{"nearer", "type: trial"},
		},
		"a longer TTL on a Namespace": {given: f.Given{trial}, ask: setTTL("ns/trial", 9*time.Hour), says: []string{"patch", "!type:"}},
		"a TTL on a CRD": {
			given: f.Given{f.Audits}, ask: setTTL("crd/clusterpolicies.kyverno.io", time.Hour), says: []string{"1 ClusterPolicy", "type: "},
		},
		"a TTL on a claim": {
			given: f.Given{f.Object("persistentvolumeclaims payments/data", "")},
			ask:   setTTL("pvc/data", time.Hour),
			says:  []string{"type: data"},
		},
		"a TTL on a provider's Namespace": {
			given: f.Given{f.Object("namespaces gke-managed-cim", "")},
			ask:   setTTL("ns/gke-managed-cim", time.Hour),
			says:  []string{"error: "},
		},
		"a TTL on nothing": {ask: setTTL("pod/absent", time.Hour), says: []string{"error: Pod payments/absent was not found"}},
	})
}

func TestDeleting(t *testing.T) {
	inBulk := func(ctx context.Context, s *kube.Session) (*plan.Plan, error) {
		return s.PlanDelete(ctx, s.Snapshot().TTLs, true)
	}
	run(t, map[string]scenario{
		"only what has expired": {
			given: f.Given{
				f.Expiring("pods payments/old", "5m"), f.Expiring("pods payments/young", "2h"), f.Expiring("pods payments/odd", "1month"),
			},
			ask:  inBulk,
			says: []string{"delete Pod payments/old", "skip Pod payments/young", "skip Pod payments/odd", "cannot be undone"},
		},
		"a Namespace with something alive in it": {
			given: f.Given{f.Expiring("namespaces trial", "5m"), f.Expiring("pods trial/debug", "2h")},
			ask:   inBulk,
			says:  []string{"type: trial", "own TTL has not run out"},
		},
		"Kyverno's own Namespace": {
			given: f.Given{f.Merge("namespaces kyverno", `{metadata: {labels: {cleanup.kyverno.io/ttl: "2020-01-01"}}}`)},
			ask:   inBulk,
			says:  []string{"skip Namespace kyverno", "!delete Namespace"},
		},
	})
}
