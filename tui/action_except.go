package tui

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/views"
)

var exceptPanes = []string{"violations", "denials"}

func needsViolation(m *model, row views.Target) string {
	if row.Finding == nil && row.Denial == nil {
		return "select one violation or denial; enter opens a group"
	}
	return needsPolicy(m, row)
}

var exceptKey = binding{
	name:  "except",
	keys:  []string{"x"},
	hint:  "except",
	help:  "make a temporary exception for the marked or selected workloads and rules",
	panes: exceptPanes,
	unfit: func(m *model, row views.Target) string { return needsViolation(m, m.markedOr(row)[0]) },
	blocked: func(m *model, row views.Target) string {
		row = m.markedOr(row)[0]
		home, err := m.snapshot.ExceptionHome(row.Policy, workloadOf(row))
		if err != nil {
			return err.Error()
		}
		return m.session.Unwritable(plan.Create, home)
	},
	run: func(m *model, row views.Target) tea.Cmd {
		rows := m.markedOr(row)
		asks, title := exceptionsFor(rows), "Except "+workloadOf(rows[0]).String()
		if len(asks) > 1 {
			title = "Make " + words.Count(len(asks), "exception")
		}
		return m.askTerms(title, func(m *model, reason string, when ttl.When) tea.Cmd {
			for i := range asks {
				asks[i].Reason, asks[i].For = reason, when
			}
			return m.propose(title, func(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
				return session.PlanExceptAll(ctx, asks)
			})
		})
	},
}

// exceptionsFor joins the rows of one workload and policy. A denial names no rule, so the plan takes all that refused.
func exceptionsFor(rows []views.Target) []kube.Except {
	var asks []kube.Except
	places := map[[2]string]int{}
	for _, row := range rows {
		if row.Policy == nil {
			continue
		}
		key := [2]string{workloadOf(row).String(), row.Policy.String()}
		if _, known := places[key]; !known {
			places[key], asks = len(asks), append(asks, kube.Except{Object: workloadOf(row), Policy: row.Policy})
		}
		if ask := &asks[places[key]]; row.Finding != nil {
			ask.Object, ask.Rules = *row.Finding.Subject, append(ask.Rules, row.Finding.Authored)
		}
	}
	return asks
}

// askTerms asks for an exception's reason, and then for how long it lasts.
func (m *model) askTerms(title string, then func(m *model, reason string, when ttl.When) tea.Cmd) tea.Cmd {
	return m.ask(prompt{
		title: title,
		help:  "Why? The reason is kept on the exception.",
		submit: func(m *model, reason string) (tea.Cmd, error) {
			if err := kube.CheckReason(reason); err != nil {
				return nil, err
			}
			return m.askWhen(title+" for", func(m *model, when ttl.When) tea.Cmd { return then(m, reason, when) }), nil
		},
	})
}
