package convert

import (
	"slices"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
)

// resourceRules puts the targets that have the same group, versions, scope and operations into one rule.
func resourceRules(reached []reach, of owner) []resourceRule {
	var rules []resourceRule
	for _, each := range reached {
		rule := resourceRule{APIGroups: []string{each.Group}, APIVersions: each.Versions}
		if of == ofRule {
			rule.Operations = each.operations
		}
		// A namespaced policy's webhook is also sent what belongs to no namespace.
		if each.confined {
			rule.Scope = "Namespaced"
		}
		i := slices.IndexFunc(rules, func(other resourceRule) bool {
			return other.APIGroups[0] == each.Group && other.Scope == rule.Scope &&
				slices.Equal(other.APIVersions, rule.APIVersions) && slices.Equal(other.Operations, rule.Operations)
		})
		if i < 0 {
			i, rules = len(rules), append(rules, rule)
		}
		rules[i].Resources = append(rules[i].Resources, each.resources()...)
	}
	return rules
}

// unfitForAutogen says the same as some rules, in a form of which autogen.CanAutoGen is false if they cover the DELETE of a Pod.
// Otherwise Kyverno puts a test of object.kind before each of the webhook's match conditions, and a DELETE has no object.
func unfitForAutogen(rules []resourceRule) []resourceRule {
	only := lists.First(rules)
	onlyPods := len(rules) == 1 && only.APIGroups[0] == "" && slices.Equal(only.Resources, []string{"pods"})
	if !onlyPods || !slices.Contains(only.Operations, match.Delete) {
		return rules
	}
	deletes := only
	deletes.Operations = []string{match.Delete}
	only.Operations = lists.Without(only.Operations, func(operation string) bool { return operation == match.Delete })
	if len(only.Operations) == 0 {
		deletes.APIVersions = []string{everything}
		return []resourceRule{deletes}
	}
	return []resourceRule{only, deletes}
}
