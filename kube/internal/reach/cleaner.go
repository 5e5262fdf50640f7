package reach

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/ttl"
)

// CleanerSelects looks at a cleanup policy's own terms alone. A run poses as a CREATE, for which its resource rules always count.
func CleanerSelects(c *ttl.Cleaner, r Request) Verdict {
	r.Operation = match.Create
	if c.Scope.ExcludesAll {
		return no(PolicyScope, "its exclude is empty, which excludes everything")
	}
	if c.Scope.Constraints == nil {
		return matchesAndIsNotExcluded(c.Scope, r, asException)
	}
	constraints := *c.Scope.Constraints
	rules := match.Constraints{ObjectSelector: constraints.ObjectSelector, ExcludeResourceRules: constraints.ExcludeResourceRules}
	rules.ResourceRules = lists.Map(constraints.ResourceRules, func(rule match.ResourceRule) match.ResourceRule {
		rule.Operations, rule.APIVersions = []string{"*"}, nil
		return rule
	})
	return takenInRun(rules, r).and(inSelectedNamespace(constraints.NamespaceSelector, r))
}

func takenInRun(rules match.Constraints, r Request) Verdict {
	asCreate := constrained(&rules, r)
	rules.ExcludeResourceRules = lists.Filter(rules.ExcludeResourceRules, func(rule match.ResourceRule) bool {
		return slices.Contains(rule.Operations, "*")
	})
	if withoutOperation := constrained(&rules, r); withoutOperation.Answer != asCreate.Answer {
		return r.byRelease(release.DeletingHasNoOperation, withoutOperation, asCreate)
	}
	return asCreate
}

func inSelectedNamespace(selector *metav1.LabelSelector, r Request) Verdict {
	if r.Home() == "" {
		return reached
	}
	byLabels := r.namespaceSelected(selector, match.Labels, PolicyScope)
	unlabelled := Verdict{Answer: If(selector.Size() == 0 || match.Labels(selector, nil))}
	if !r.IsNamespace() || unlabelled.Answer == byLabels.Answer {
		return byLabels
	}
	if unlabelled.Answer == No {
		unlabelled.Step = PolicyScope
	}
	return r.byRelease(release.DeletingIgnoresOwnLabels, unlabelled, byLabels)
}
