package match

import (
	"slices"
	"strings"
)

// Scope is what one rule of a policy selects by its own terms.
type Scope struct {
	// Match and Exclude belong to a kyverno.io rule, and Constraints to a policies.kyverno.io kind.
	Match, Exclude Block
	Constraints    *Constraints
	// Controllers are the kinds to which autogen applies the rule, if it is about Pods.
	Controllers []string
}

// Selects reports whether the rule, or its autogen form, takes a request.
func (s Scope) Selects(r Request) Answer {
	if slices.Contains(s.Controllers, r.Kind) {
		return max(s.selectsAsWritten(r), s.selectsAsWritten(r.AsPod()))
	}
	return s.selectsAsWritten(r)
}

func (s Scope) selectsAsWritten(r Request) Answer {
	if s.Constraints != nil {
		return s.Constraints.Selects(r)
	}
	return min(s.Match.selects(r, Term.selectsInRule), s.Exclude.selects(r, Term.selectsInRule).Not())
}

// Selects reads the block as a PolicyException or a cleanup policy does.
func (b Block) Selects(r Request) Answer { return b.selects(r, Term.selects) }

// selects reads only the first form that is present, as Kyverno does.
func (b Block) selects(r Request, judge func(Term, Request) Answer) Answer {
	switch {
	case len(b.Any) > 0:
		answer := No
		for _, term := range b.Any {
			answer = max(answer, judge(term, r))
		}
		return answer
	case len(b.All) > 0:
		answer := Yes
		for _, term := range b.All {
			answer = min(answer, judge(term, r))
		}
		return answer
	}
	return judge(b.Term, r)
}

// selectsInRule adds what only a policy's rule looks at.
func (t Term) selectsInRule(r Request) Answer {
	if t.Resources.NamespaceSelector != nil && r.IsNamespace() {
		return No
	}
	if len(t.Resources.Operations) == 0 {
		return t.selects(r)
	}
	return min(t.selects(r), r.operationIn(t.Resources.Operations))
}

func (t Term) selects(r Request) Answer {
	d := t.Resources
	if t.empty() {
		return No
	}
	answer := min(d.takesKind(r), r.nameIn(d.Names), r.nameIn(strings.Fields(d.Name)))
	if len(d.Namespaces) > 0 {
		answer = min(answer, If(AnyName(d.Namespaces, r.Home())))
	}
	if d.NamespaceSelector != nil && !r.IsNamespace() {
		answer = min(answer, If(WildLabels(d.NamespaceSelector, r.NamespaceLabels)))
	}
	if d.Selector != nil && r.LabelsKnown {
		answer = min(answer, If(WildLabels(d.Selector, r.Labels)))
	}
	// Annotations are never kept, and the user is not known.
	if d.Selector != nil && !r.LabelsKnown || len(d.Annotations) > 0 || t.ByUser() {
		answer = min(answer, Maybe)
	}
	return answer
}

func (t Term) empty() bool {
	d := t.Resources
	lists := len(d.Kinds) + len(d.Namespaces) + len(d.Names) + len(d.Operations) + len(d.Annotations)
	return lists == 0 && d.Name == "" && d.Selector == nil && d.NamespaceSelector == nil && !t.ByUser()
}

func (d Resources) takesKind(r Request) Answer {
	switch {
	case len(d.Kinds) == 0:
		return Yes
	case r.Kind == "":
		return Maybe
	}
	return If(slices.ContainsFunc(d.Kinds, func(kind string) bool { return ParseKind(kind).Matches(r.APIVersion, r.Kind) }))
}

// Selects reports whether the constraints take a request.
func (c Constraints) Selects(r Request) Answer {
	return min(
		r.NamespaceSelected(c.NamespaceSelector),
		r.ObjectSelected(c.ObjectSelector),
		anyRuleSelects(c.ResourceRules, r),
		anyRuleSelects(c.ExcludeResourceRules, r).Not())
}

func anyRuleSelects(rules []ResourceRule, r Request) Answer {
	if r.Resource == "" && len(rules) > 0 {
		return Maybe
	}
	answer := No
	for _, rule := range rules {
		takesResource := slices.ContainsFunc(rule.Resources, func(resource string) bool {
			return Name(strings.TrimSuffix(resource, "/*"), r.Resource)
		})
		if takesResource && AnyName(rule.APIGroups, r.Group()) {
			answer = max(answer, min(r.operationIn(rule.Operations), r.nameIn(rule.ResourceNames)))
		}
	}
	return answer
}
