package tui

import (
	"cmp"
	"context"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/views"
)

// workloadOf is the object that a row is about: for a violation or a denial, the workload at fault.
func workloadOf(row views.Target) plan.Ref {
	switch {
	case row.Denial != nil:
		return row.Denial.Workload
	case row.Finding != nil:
		return *row.Finding.Workload
	}
	return row.Object
}

var explainKey = binding{
	name: "explain", keys: []string{"w"}, hint: "explain", yields: true, hintPanes: exceptPanes,
	help:  "explain which policies reach the object, and why the others do not",
	unfit: needsObject,
	run: func(m *model, row views.Target) tea.Cmd {
		question := kube.Question{Object: workloadOf(row)}
		if row.Denial != nil && row.Denial.Object.Kind == "Pod" && strings.HasSuffix(question.Object.Name, "*") {
			question.Object = row.Denial.Object
		}
		question.Pods = row.Denial != nil && row.Denial.Object.Kind == "Pod" && question.Object.Kind != "Pod"
		return m.explain(question, false)
	},
}

func (m *model) explain(question kube.Question, all bool) tea.Cmd {
	again := func(key, does string, next kube.Question, all bool) variant {
		return variant{hint: hint{key, does}, open: func(m *model) tea.Cmd { return m.explain(next, all) }}
	}
	operations := []string{"UPDATE", "DELETE"}
	otherOperation, otherSubject := question, question
	otherOperation.Operation, otherSubject.Pods = after(operations, question.Operation), !question.Pods
	variants := []variant{
		again("a", map[bool]string{false: "all rules", true: "fewer rules"}[all], question, !all),
		again("o", "as "+cmp.Or(otherOperation.Operation, "CREATE"), otherOperation, all),
	}
	if exception.Knows(question.Object.Kind) {
		variants = append(variants, again("p", map[bool]string{false: "its Pods", true: "the workload"}[question.Pods], otherSubject, all))
	}
	return m.inquire("Explain "+question.Object.String(),
		func(ctx context.Context, session *kube.Session, in views.Input) (*views.Sheet, []variant, error) {
			answer, err := session.Explain(ctx, question)
			return views.Explanation(in, answer, all), variants, err
		})
}
