package tui

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/views"
)

var pauseKey = binding{
	name: "pause", keys: []string{"z"}, hint: "pause/resume", yields: true, panes: []string{"cleanup"},
	help: "pause a cleanup policy, or resume it after a preview",
	unfit: func(_ *model, row views.Target) string {
		if row.Cleaner == nil {
			return "this row is not a cleanup policy"
		}
		return ""
	},
	blocked: func(m *model, row views.Target) string { return m.session.Unwritable(plan.Patch, row.Object) },
	run: func(m *model, row views.Target) tea.Cmd {
		title, build := "Pause", (*kube.Session).PlanPause
		if row.Cleaner.Paused {
			title, build = "Resume", (*kube.Session).PlanResume
		}
		return m.propose(title, func(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
			return build(session, ctx, row.Object)
		})
	},
}
