package reach

import (
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/words"
)

// constrained evaluates the matchConstraints of a policies.kyverno.io kind.
func constrained(c *match.Constraints, r Request) Verdict {
	verdict := anyRuleTakes(c.ResourceRules, r)
	switch {
	case verdict.OtherKind:
		return otherKind(resourcesOf(c), r)
	case verdict.Answer == No:
		return verdict
	}
	switch excluded := anyRuleTakes(c.ExcludeResourceRules, r); excluded.Answer {
	case Yes:
		return no(PolicyScope, "its excludeResourceRules take the request")
	case Maybe:
		verdict = verdict.and(excluded)
	case No:
	}
	return verdict.and(selectedBy(c, r))
}

// selectedBy applies the two selectors of some constraints.
func selectedBy(c *match.Constraints, r Request) Verdict {
	verdict := reached
	if r.Home() != "" {
		verdict = r.namespaceSelected(c.NamespaceSelector, match.Labels, PolicyScope)
	}
	return verdict.and(r.objectSelected(c.ObjectSelector, match.Labels, PolicyScope))
}

func anyRuleTakes(rules []match.ResourceRule, r Request) Verdict {
	if r.Resource == "" && len(rules) > 0 {
		return maybe(PolicyScope, "it depends on the object's kind")
	}
	verdict := Verdict{Answer: No, Step: PolicyScope, OtherKind: true}
	for _, rule := range rules {
		if rule.Takes(r.Ref) {
			verdict = verdict.or(r.versionIn(rule.APIVersions).and(r.operationIn(rule.Operations)).and(r.namedExactly(rule.ResourceNames)))
		}
		if verdict.Answer == Yes {
			break
		}
	}
	return verdict
}

func (r Request) versionIn(versions []string) Verdict {
	if len(versions) == 0 || slices.Contains(versions, "*") || slices.Contains(versions, r.version()) {
		return reached
	}
	return r.convertedFrom(strings.Join(versions, " or "))
}

// namedExactly takes no wildcards.
func (r Request) namedExactly(names []string) Verdict {
	if len(names) == 0 || r.Name == "" || slices.Contains(names, r.Name) {
		return r.nameIn(names)
	}
	return no(PolicyScope, "it is only for objects named exactly "+words.List(names, mostNamed))
}

func resourcesOf(c *match.Constraints) []string {
	var resources []string
	for _, rule := range c.ResourceRules {
		resources = append(resources, rule.Resources...)
	}
	return slices.Compact(resources)
}
