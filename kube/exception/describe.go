package exception

import (
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/plan"
)

// MadeFor is the workload that kytop made the exception for. It is empty if someone else did, or has edited it.
// A copy that someone has adapted to another workload keeps the annotation, but no longer holds the name.
func (e *Exception) MadeFor() string {
	_, key, _ := strings.Cut(e.madeFor, " ")
	// CEL's quotes are escaped in JSON.
	text := strings.ReplaceAll(string(plan.Value(e.spec)), `\"`, `"`)
	for part := range strings.SplitSeq(key, "/") {
		if !strings.Contains(text, quote(part)) {
			return ""
		}
	}
	if e.Generation > 1 {
		return ""
	}
	return e.madeFor
}

// describe says in words what the exception exempts.
func (e *Exception) describe() string {
	if workload := e.MadeFor(); workload != "" {
		return workload + withChildren(e.childKinds(workload))
	}
	if e.Legacy() {
		return e.describeMatch()
	}
	var parts []string
	for _, condition := range e.spec.MatchConditions {
		sentence, whole := expr.Describe(condition.Expression)
		if !whole {
			sentence = "its condition " + condition.Name + " holds"
		} else if len(e.spec.MatchConditions) > 1 && strings.Contains(sentence, " or ") {
			sentence = "(" + sentence + ")"
		}
		parts = append(parts, sentence)
	}
	if len(parts) == 0 {
		return "every resource"
	}
	return "objects where " + strings.Join(parts, " and ")
}

func (e *Exception) describeMatch() string {
	if e.Empty {
		return "nothing"
	}
	var parts []string
	for _, term := range e.spec.Match.Read() {
		parts = append(parts, term.String())
	}
	separator := "; "
	if len(e.spec.Match.Any) == 0 {
		separator = ", if also "
	}
	if e.spec.Conditions != nil {
		return strings.Join(parts, separator) + ", where its conditions hold"
	}
	return strings.Join(parts, separator)
}

// childKinds lists the kinds that the exception covers beside its workload.
func (e *Exception) childKinds(workload string) []string {
	kind, _, _ := strings.Cut(workload, " ")
	written := strings.Join(append(e.Expressions(), string(plan.Value(e.spec.Match))), " ")
	var kinds []string
	for _, child := range children(plan.Ref{Kind: kind}, false) {
		if strings.Contains(written, quote(child.kind)) {
			kinds = append(kinds, child.kind)
		}
	}
	return kinds
}

func withChildren(kinds []string) string {
	if len(kinds) == 0 {
		return ""
	}
	return " with its " + strings.Join(kinds, "s and ") + "s"
}

// Expressions lists the exception's conditions as they are written.
func (e *Exception) Expressions() []string {
	var written []string
	for _, condition := range e.Scope.Conditions {
		written = append(written, condition.Expression)
	}
	for _, comparison := range slices.Concat(e.Scope.Comparisons.All, e.Scope.Comparisons.Any) {
		written = append(written, comparison.String())
	}
	return written
}
