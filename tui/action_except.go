package tui

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/views"
)

var exceptKey = binding{
	name:  "except",
	keys:  []string{"x"},
	hint:  "except",
	help:  "make a temporary exception for this workload and rule",
	panes: []string{"violations"},
	unfit: func(m *model, row views.Target) string {
		if row.Finding == nil {
			return "open the group and select one violation"
		}
		return needsPolicy(m, row)
	},
	blocked: func(m *model, row views.Target) string {
		home, err := m.snapshot.ExceptionHome(row.Policy, *row.Finding.Workload)
		if err != nil {
			return err.Error()
		}
		return m.session.Unwritable(plan.Create, home)
	},
	run: func(m *model, row views.Target) tea.Cmd {
		ask := kube.Except{Object: *row.Finding.Subject, Policy: row.Policy, Rules: []string{row.Finding.Authored}}
		title := "Except " + row.Finding.Workload.String()
		return m.ask(prompt{
			title: title,
			help:  "Why? The reason is kept on the exception.",
			submit: func(m *model, reason string) (tea.Cmd, error) {
				if err := kube.CheckReason(reason); err != nil {
					return nil, err
				}
				return m.askWhen(title+" for", func(m *model, when ttl.When) tea.Cmd {
					ask.Reason, ask.For = reason, when
					return m.propose(title, func(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
						return session.PlanExcept(ctx, ask)
					})
				}), nil
			},
		})
	},
}
