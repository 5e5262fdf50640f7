package tui

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/views"
)

var undoKey = binding{
	name:       "undo",
	overDetail: true,
	keys:       []string{"u"},
	hint:       "undo",
	help:       "undo the last change to this cluster or, in the history, the selected one",
	relevant:   func(m *model) bool { return m.hasChanged || m.page.target(m.page.focus).Change != "" },
	blocked:    func(m *model, _ views.Target) string { return m.session.Unwritable(plan.Patch, plan.Ref{}) },
	run: func(m *model, row views.Target) tea.Cmd {
		return m.propose("Undo", func(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
			return session.PlanUndo(ctx, row.Change)
		})
	},
}
