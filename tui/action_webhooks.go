package tui

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/views"
)

var pruneKey = webhookAction(false, binding{
	name: "prune",
	keys: []string{"P"},
	hint: "prune orphans",
	help: "remove the webhook configurations that are proven orphaned",
})

var unlockKey = webhookAction(true, binding{
	name: "unlock",
	keys: []string{"O"},
	hint: "unlock outage",
	help: "in an outage, remove the two resource webhook configurations",
})

// webhookAction is not held back by stale data: its plan reads the cluster afresh, and is needed most when things are bad.
func webhookAction(outage bool, b binding) binding {
	b.panes = []string{"overview", "webhooks", "doctor"}
	b.urgent = true
	b.relevant = func(m *model) bool {
		if outage {
			return m.status.health.Verdict == kube.Blocking || m.status.health.Doubted
		}
		return slices.ContainsFunc(m.snapshot.Webhooks, func(hook admission.Webhook) bool {
			return hook.Backend == admission.BackendMissing
		})
	}
	b.blocked = func(m *model, _ views.Target) string {
		if reason := m.snapshot.Cluster.ReadOnly; reason != "" {
			return "read-only (" + reason + ")"
		}
		if len(m.snapshot.Configurations) == 0 {
			return ""
		}
		return m.session.Forbidden(plan.Delete, m.snapshot.Configurations[0].Ref)
	}
	b.run = plainly(func(m *model) tea.Cmd {
		return m.propose("Remove webhook configurations", func(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
			return session.PlanPrune(ctx, outage)
		})
	})
	return b
}
