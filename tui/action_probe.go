package tui

import (
	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/theme"
)

var probeKey = binding{
	name: "probe",
	keys: []string{"ctrl+p"},
	hint: "probe", hintPanes: []string{"health", "webhooks"},
	yields: true,
	help:   "send a dry run through Kyverno's webhooks, to prove that they answer",
	panes:  []string{"overview", "health", "webhooks", "doctor"},
	run: plainly(func(m *model) tea.Cmd {
		session, ctx := m.session, m.ctx
		m.notify(theme.Muted, "Probing the webhooks…")
		return m.later(func() step {
			shown := session.Probe(ctx)
			return func(m *model) tea.Cmd { return m.notify(theme.Plain, shown) }
		})
	}),
}
