package tui

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/views"
)

var deleteKey = binding{
	name:  "delete",
	keys:  []string{"ctrl+d"},
	hint:  "delete",
	help:  "delete the marked or selected objects, if they have expired",
	panes: ttlPanes,
	unfit: func(m *model, row views.Target) string {
		if objects, marked := m.chosen(row); !marked {
			if _, err := ttl.Delete(objects[0], false, m.session.Now()); err != nil {
				return err.Error()
			}
		}
		return needsTTL(m, row)
	},
	blocked: cannot(plan.Delete),
	run:     func(m *model, row views.Target) tea.Cmd { return m.proposeDelete(m.chosen(row)) },
}

var deleteAllKey = binding{
	name: "delete-all", overList: true, keys: []string{"D"}, help: "delete every expired object in view", panes: ttlPanes,
	unfit: func(m *model, _ views.Target) string {
		if len(m.expiredInView()) == 0 {
			return "nothing in view has expired"
		}
		return ""
	},
	blocked: func(m *model, _ views.Target) string { return m.session.Unwritable(plan.Delete, plan.Ref{}) },
	run:     plainly(func(m *model) tea.Cmd { return m.proposeDelete(m.expiredInView(), true) }),
}

// expiredInView leaves out the Namespace that the view is narrowed to, as ttl prune -n does.
func (m *model) expiredInView() []*ttl.Object {
	var expired []*ttl.Object
	sheet, now := m.page.sheet(), m.session.Now()
	for row := range sheet.Len {
		if object := sheet.Target(row).TTL; object != nil && object.State(now) == ttl.Expired &&
			(m.scope() == "" || !object.IsNamespace()) {
			expired = append(expired, object)
		}
	}
	return expired
}

func (m *model) proposeDelete(objects []*ttl.Object, bulk bool) tea.Cmd {
	return m.propose("Delete", func(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
		return session.PlanDelete(ctx, objects, bulk)
	})
}
