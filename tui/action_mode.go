package tui

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/views"
)

func needsPolicy(_ *model, row views.Target) string {
	if row.Policy == nil {
		return "this row has no admission policy of Kyverno's"
	}
	return ""
}

var modeKey = binding{
	name:  "mode",
	keys:  []string{"m"},
	hint:  "mode",
	help:  "switch the policy between Audit and Enforce",
	panes: []string{"overview", "policies", "violations"},
	unfit: func(m *model, row views.Target) string {
		if row.Policy != nil && row.Policy.Mode() == policy.None {
			return m.snapshot.Unswitchable(row.Policy, m.session.Now())
		}
		return needsPolicy(m, row)
	},
	blocked: func(m *model, row views.Target) string {
		if reason := m.session.Unwritable(plan.Patch, row.Policy.Ref); reason != "" {
			return reason
		}
		return m.snapshot.Unswitchable(row.Policy, m.session.Now())
	},
	run: func(m *model, row views.Target) tea.Cmd {
		return m.proposeSwitch(row.Policy, kube.Switch{To: opposite(row.Policy.Mode())})
	},
}

func opposite(mode policy.Mode) policy.Mode {
	if mode == policy.Enforce {
		return policy.Audit
	}
	return policy.Enforce
}

func (m *model) proposeSwitch(p *policy.Policy, change kube.Switch) tea.Cmd {
	variants := []variant{{hint: hint{"t", "to " + string(opposite(change.To))}, open: func(m *model) tea.Cmd {
		change.To = opposite(change.To)
		return m.proposeSwitch(p, change)
	}}}
	if change.To == policy.Enforce {
		variants = append(variants, variant{hint: hint{"x", "except all"}, open: func(m *model) tea.Cmd { return m.proposeExcepting(p, change) }})
	}
	var rules []string
	for _, rule := range p.Rules {
		if rule.Judges() {
			rules = append(rules, rule.Name)
		}
	}
	if len(rules) > 1 {
		variants = append(variants, variant{hint: hint{"r", "one rule"}, open: func(m *model) tea.Cmd {
			return m.choose("Switch only the rule", rules, func(m *model, name string) tea.Cmd {
				rule, _ := p.Rule(name)
				return m.proposeSwitch(p, kube.Switch{To: opposite(p.RuleMode(rule)), Rule: name, In: change.In})
			})
		}})
	}
	if p.Legacy() && p.Namespace == "" {
		variants = append(variants, variant{hint: hint{"i", "in one namespace"}, open: func(m *model) tea.Cmd {
			return m.choose("Switch only in", m.snapshot.NamespaceNames(), func(m *model, name string) tea.Cmd {
				change.In = name
				return m.proposeSwitch(p, change)
			})
		}})
	}
	return m.propose("Switch "+p.String(), func(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
		return session.PlanSwitch(ctx, p, change)
	}, variants...)
}

func (m *model) proposeExcepting(p *policy.Policy, change kube.Switch) tea.Cmd {
	return m.askTerms("Except all that "+p.Key()+" would refuse", func(m *model, reason string, when ttl.When) tea.Cmd {
		return m.propose("Switch "+p.String(), func(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
			return session.PlanEnforceExcepting(ctx, change, kube.Except{Policy: p, For: when, Reason: reason})
		})
	})
}
