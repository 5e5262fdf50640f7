package tui

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/views"
)

func needsException(_ *model, row views.Target) string {
	if row.Exception == nil {
		return "this row is not an exception"
	}
	return ""
}

func (m *model) chosenExceptions(row views.Target) (all []*exception.Exception) {
	for _, each := range m.markedOr(row) {
		all = append(all, each.Exception)
	}
	return all
}

var renewKey = binding{
	name: "renew", keys: []string{"R"}, hint: "renew", yields: true, panes: []string{"exceptions"},
	help:  "give the marked or selected exceptions a later end, counted from now",
	unfit: needsException, blocked: cannot(plan.Patch),
	run: func(m *model, row views.Target) tea.Cmd {
		exceptions := m.chosenExceptions(row)
		objects, _ := m.chosen(row)
		return m.askWhen("Renew "+nameOf(objects)+" for", func(m *model, when ttl.When) tea.Cmd {
			return m.propose("Renew", func(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
				return session.PlanRenew(ctx, exceptions, when)
			})
		})
	},
}

var revokeKey = binding{
	name: "revoke", keys: []string{"X"}, hint: "revoke", yields: true, panes: []string{"exceptions"},
	help:  "delete the marked or selected exceptions, so that their policies apply again",
	unfit: needsException, blocked: cannot(plan.Delete),
	run: func(m *model, row views.Target) tea.Cmd {
		exceptions := m.chosenExceptions(row)
		return m.propose("Revoke", func(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
			return session.PlanRevoke(ctx, exceptions)
		})
	},
}
