package reach

import (
	"encoding/json"
	"regexp"
	"slices"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
)

// form is a rule as Kyverno applies it to one kind: as it was written, or as autogen rewrites it.
type form struct {
	name      string
	generated bool
	match.Scope
}

// formsOf lists the forms that can reach a kind.
func formsOf(p *policy.Policy, rule policy.Rule, r Request) []form {
	written := form{name: rule.Name, Scope: rule.Scope}
	if !ByAutogen(p, rule, r) {
		return []form{written}
	}
	if p.Legacy() {
		generated := form{name: report.Autogen(rule.Name, r.Kind), generated: true, Scope: generatedRule(rule.Scope, r.Kind)}
		if r.Release.Does(release.AutogenDropsCELPreconditions) {
			generated.CELPreconditions = nil
		}
		return []form{generated, written}
	}
	return []form{{generated: true, Scope: generatedPolicy(rule, r)}}
}

// ByAutogen reports whether a request can get to a rule as autogen rewrites it.
func ByAutogen(p *policy.Policy, rule policy.Rule, r Request) bool {
	return slices.Contains(rule.Scope.Controllers, r.Kind) &&
		(r.Group() == controllerGroups[r.Kind] || p.Legacy() && r.Release.May(release.AutogenIgnoresGroups))
}

var controllerGroups = map[string]string{
	"DaemonSet": "apps", "Deployment": "apps", "ReplicaSet": "apps", "StatefulSet": "apps", "Job": "batch", "CronJob": "batch",
}

func generatedRule(scope match.Scope, kind string) match.Scope {
	scope.Match, scope.Exclude = withKind(scope.Match, kind, true), withKind(scope.Exclude, kind, false)
	roots := notation.InJMESPath
	if scope.Check.InCEL {
		roots = notation.InCEL
	}
	rewrite := func(text string) string { return notation.IntoTemplate(text, kind, roots, notation.PodFields) }
	inJSON := func(raw json.RawMessage) json.RawMessage { return json.RawMessage(rewrite(string(raw))) }
	inComparison := func(c match.Comparison) match.Comparison {
		return match.Comparison{Key: inJSON(c.Key), Operator: c.Operator, Value: inJSON(c.Value)}
	}
	scope.Comparisons.Any = lists.Map(scope.Comparisons.Any, inComparison)
	scope.Comparisons.All = lists.Map(scope.Comparisons.All, inComparison)
	scope.CELPreconditions = rewritten(scope.CELPreconditions, rewrite)
	scope.Context = lists.Map(scope.Context, func(entry match.ContextEntry) match.ContextEntry {
		if v := entry.Variable; v != nil {
			entry.Variable = &match.Variable{JMESPath: rewrite(v.JMESPath), Value: inJSON(v.Value), Default: inJSON(v.Default)}
		}
		return entry
	})
	return scope
}

func rewritten(expressions []match.Expression, rewrite func(string) string) []match.Expression {
	return lists.Map(expressions, func(each match.Expression) match.Expression {
		return match.Expression{Name: each.Name, Expression: rewrite(each.Expression)}
	})
}

// withKind puts the controller's kind where the block has Pod. For a CronJob, Kyverno puts it into every entry.
func withKind(block match.Block, kind string, isMatch bool) match.Block {
	replace := func(term match.Term) match.Term {
		if kind == "CronJob" || slices.ContainsFunc(term.Resources.Kinds, match.NamesPods) {
			term.Resources.Kinds = []string{kind}
		}
		return term
	}
	block.Any, block.All = lists.Map(block.Any, replace), lists.Map(block.All, replace)
	if len(block.Any)+len(block.All) == 0 && (isMatch || len(block.Resources.Kinds) > 0) {
		block.Resources.Kinds = []string{kind}
	}
	return block
}

func generatedPolicy(rule policy.Rule, r Request) match.Scope {
	scope := rule.Scope
	scope.Constraints = &match.Constraints{
		NamespaceSelector: scope.Constraints.NamespaceSelector,
		ResourceRules: []match.ResourceRule{{
			APIGroups: []string{r.Group()}, Resources: []string{r.Resource}, Operations: scope.Constraints.ResourceRules[0].Operations,
		}},
	}
	scope.Conditions = rewritten(scope.Conditions, func(text string) string {
		if rule.Job == policy.Mutates {
			return notation.IntoTemplate(text, r.Kind, notation.InCEL, []string{"spec", "metadata.labels", "metadata.annotations"})
		}
		return ForController(text, r)
	})
	return scope
}

// ForController is an expression of a validating policy as autogen rewrites it for a request's kind.
func ForController(text string, r Request) string {
	moved := notation.IntoTemplate(text, r.Kind, notation.InCEL, notation.PodFields)
	if r.Release.Does(release.AutogenMovesNamespace) {
		return moved
	}
	// The namespace is the one field that keeps meaning the controller's own.
	return templateNamespace.ReplaceAllString(moved, "$1.$2")
}

var templateNamespace = regexp.MustCompile(`(bject)\.spec\.(?:jobTemplate\.spec\.)?template\.((?:metadata|spec)\.namespace\b)`)
