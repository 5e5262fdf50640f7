package tui

import (
	"context"
	"fmt"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/views"
)

var ttlPanes = []string{"overview", "cleanup", "ttl", "exceptions"}

// chosen are the marked objects, or else the selected one.
func (m *model) chosen(row views.Target) (objects []*ttl.Object, marked bool) {
	for _, each := range m.marked() {
		objects = append(objects, each.TTL)
	}
	if len(objects) == 0 && row.TTL != nil {
		return []*ttl.Object{row.TTL}, false
	}
	return objects, true
}

func needsTTL(m *model, row views.Target) string {
	if objects, _ := m.chosen(row); len(objects) == 0 {
		return "this row has no TTL"
	}
	return ""
}

// cannot says why a verb is blocked. Of marked rows only the first is asked; the dry run judges each.
func cannot(verb plan.Verb) func(*model, views.Target) string {
	return func(m *model, row views.Target) string {
		if objects, _ := m.chosen(row); len(objects) > 0 {
			return m.session.Unwritable(verb, objects[0].Ref)
		}
		return m.session.Unwritable(verb, row.Object)
	}
}

func nameOf(objects []*ttl.Object) string {
	if len(objects) == 1 {
		return objects[0].String()
	}
	return words.Count(len(objects), "object")
}

func (m *model) askWhen(title string, then func(m *model, when ttl.When) tea.Cmd) tea.Cmd {
	return m.ask(prompt{
		title: title, help: "Choose, or type a duration or a time: 90m, 2030-01-31T18:00Z", choices: m.options.Presets,
		submit: func(m *model, answer string) (tea.Cmd, error) {
			when, err := ttl.ParseWhen(answer)
			if err != nil {
				return nil, err
			}
			return then(m, when), nil
		},
	})
}

var extendKey = binding{
	name: "extend", keys: []string{"e"}, hint: "extend", help: "extend the TTL of the marked or selected objects", panes: ttlPanes,
	unfit: func(m *model, row views.Target) string {
		if objects, marked := m.chosen(row); !marked && !objects[0].Valid {
			return "it has no valid TTL, so there is no deadline to extend: press " + m.keyOf("set-ttl") + " to set one"
		}
		return needsTTL(m, row)
	},
	blocked: cannot(plan.Patch),
	run: func(m *model, row views.Target) tea.Cmd {
		objects, _ := m.chosen(row)
		return m.askWhen("Extend "+nameOf(objects)+
			" by", func(m *model, when ttl.When) tea.Cmd { return m.proposeExtend(objects, when, false) })
	},
}

func (m *model) proposeExtend(objects []*ttl.Object, when ttl.When, contents bool) tea.Cmd {
	var variants []variant
	if sooner := m.snapshot.Outlived(objects, when, m.session.Now()); len(sooner) > 0 && !contents {
		variants = append(variants, variant{
			hint: hint{"a", fmt.Sprintf("also %d inside", len(sooner))},
			open: func(m *model) tea.Cmd { return m.proposeExtend(objects, when, true) },
		})
	}
	return m.propose("Extend", func(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
		return session.PlanExtend(ctx, objects, when, contents)
	}, variants...)
}

var setTTLKey = binding{
	name:  "set-ttl",
	keys:  []string{"t"},
	hint:  "set TTL",
	help:  "set a TTL, counted from now",
	panes: []string{"cleanup", "ttl", "exceptions", "exclusions"},
	unfit: func(m *model, row views.Target) string {
		if row.Object.IsNamespace() {
			return ""
		}
		return needsTTL(m, row)
	},
	blocked: cannot(plan.Patch),
	run: func(m *model, row views.Target) tea.Cmd {
		objects, _ := m.chosen(row)
		name := row.Object.String()
		if len(objects) > 0 {
			name = nameOf(objects)
		}
		return m.askWhen("Let "+name+" expire in", func(m *model, when ttl.When) tea.Cmd {
			return m.propose("Set a TTL", func(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
				if len(objects) > 0 {
					return session.PlanSetTTL(ctx, objects, when)
				}
				object, err := session.ReadTTL(ctx, row.Object)
				if err != nil {
					return nil, err
				}
				return session.PlanSetTTL(ctx, []*ttl.Object{object}, when)
			})
		})
	},
}

var removeTTLKey = binding{
	name: "remove-ttl", keys: []string{"T"}, help: "remove the TTL of the marked or selected objects", panes: ttlPanes[1:],
	unfit: needsTTL, blocked: cannot(plan.Patch),
	run: func(m *model, row views.Target) tea.Cmd {
		objects, _ := m.chosen(row)
		return m.propose("Remove a TTL", func(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
			return session.PlanRemoveTTL(ctx, objects)
		})
	},
}
