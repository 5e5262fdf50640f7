package planner_test

import (
	"context"
	"testing"

	"github.com/kytop/kytop/kube"
	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/plan"
)

func prune(outage bool) f.Planner {
	return func(ctx context.Context, s *kube.Session) (*plan.Plan, error) { return s.PlanPrune(ctx, outage) }
}

func TestPruningWebhooks(t *testing.T) {
	const resourceHooks = "delete ValidatingWebhookConfiguration kyverno-resource-"
	run(t, map[string]scenario{
		"orphans, while cleanup still runs": {
			given: f.Given{f.Uninstalled},
			ask:   prune(false),
			says:  []string{resourceHooks, "skip ValidatingWebhookConfiguration kyverno-ttl-"},
		},
		"orphans that cannot be proven": {
			given: f.Given{f.Uninstalled, f.Forbid("deployments")},
			ask:   prune(false),
			says:  []string{"nothing is proven", "!" + resourceHooks},
		},
		"orphans in an outage": {given: f.Given{f.Down}, ask: prune(false), says: []string{"prune --outage", "!" + resourceHooks}},
		"an outage": {
			given: f.Given{f.Down},
			ask:   prune(true),
			says:  []string{resourceHooks, "!risk", "!kyverno-policy-"},
		},
		"an outage behind Ready Pods": {given: f.Given{f.Uncallable}, ask: prune(true), says: []string{resourceHooks, "!risk"}},
		"no outage":                   {ask: prune(true), says: []string{"risk: No outage was found", "Last proof"}},
	})
}
