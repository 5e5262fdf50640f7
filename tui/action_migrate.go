package tui

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/views"
)

// oldPolicyOf is the policy of the old kinds that a row is, or is the shadow of. It is nil if there is none.
func oldPolicyOf(m *model, row views.Target) *policy.Policy {
	if row.Policy == nil || row.Policy.Legacy() {
		return row.Policy
	}
	return m.snapshot.Shadowed(row.Policy)
}

// originalOf is what a row's migration replaces, and has no name if that is nothing.
func originalOf(m *model, row views.Target) plan.Ref {
	if old := oldPolicyOf(m, row); old != nil {
		return old.Ref
	}
	if row.Cleaner != nil && row.Cleaner.Group() == "kyverno.io" {
		return row.Cleaner.Ref
	}
	return plan.Ref{}
}

func needsOriginal(m *model, row views.Target) string {
	if originalOf(m, row).Name == "" {
		return "this row is neither a policy of the old kinds nor its shadow"
	}
	return ""
}

// needsShadow lets a cleanup policy pass, which goes by its preview.
func needsShadow(m *model, row views.Target) string {
	old := oldPolicyOf(m, row)
	if old != nil && !slices.ContainsFunc(m.snapshot.Policies, func(p *policy.Policy) bool { return p.Succeeds(old) }) {
		return old.Key() + " has no shadow yet"
	}
	return needsOriginal(m, row)
}

var shadowKey = binding{
	name: "shadow", keys: []string{"S"}, hint: "shadow", yields: true, panes: []string{"policies"},
	help:     "install an old policy's conversion to CEL beside it, unable to block a request",
	unfit:    needsOriginal,
	relevant: func(m *model) bool { return needsShadow(m, m.page.target(m.page.focus)) != "" },
	blocked:  func(m *model, _ views.Target) string { return m.session.Unwritable(plan.Create, plan.Ref{}) },
	run: func(m *model, row views.Target) tea.Cmd {
		all := slices.DeleteFunc(slices.Clone(m.snapshot.Policies), func(p *policy.Policy) bool { return !p.Legacy() })
		return m.proposeShadow([]*policy.Policy{oldPolicyOf(m, row)},
			variant{hint: hint{"a", "all old policies"}, open: func(m *model) tea.Cmd { return m.proposeShadow(all) }})
	},
}

func (m *model) proposeShadow(olds []*policy.Policy, variants ...variant) tea.Cmd {
	return m.propose("Shadow", func(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
		p, _, err := session.PlanShadow(ctx, olds)
		return p, err
	}, variants...)
}

var compareKey = binding{
	name: "compare", keys: []string{"="}, hint: "compare", yields: true, panes: []string{"policies", "cleanup"},
	help:  "compare an old policy with its shadow, or a cleanup policy with its conversion",
	unfit: needsShadow,
	run: func(m *model, row views.Target) tea.Cmd {
		old := originalOf(m, row)
		return m.inquire("Compare "+old.String(), func(ctx context.Context, session *kube.Session, in views.Input) (*views.Sheet, []variant, error) {
			comparison, err := session.Compare(ctx, old)
			return views.Comparison(in, old, comparison), nil, err
		})
	},
}

var cutoverKey = binding{
	name: "cutover", keys: []string{"C"}, hint: "cut over", yields: true, panes: []string{"policies", "cleanup"},
	help:    "let an old policy's successors take over, and remove it",
	unfit:   needsShadow,
	blocked: func(m *model, row views.Target) string { return m.session.Unwritable(plan.Delete, originalOf(m, row)) },
	run: func(m *model, row views.Target) tea.Cmd {
		ask := kube.Cutover{Old: originalOf(m, row)}
		if row.Cleaner != nil {
			return m.proposeCutover(ask)
		}
		return m.proposeCutover(ask, variant{hint: hint{"f", "accept changed answers"}, open: func(m *model) tea.Cmd {
			ask.Force = true
			return m.proposeCutover(ask)
		}})
	},
}

func (m *model) proposeCutover(ask kube.Cutover, variants ...variant) tea.Cmd {
	return m.propose("Cut over from "+ask.Old.String(), func(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
		return session.PlanCutoverOf(ctx, ask)
	}, variants...)
}
