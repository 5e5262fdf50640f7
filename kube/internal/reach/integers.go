package reach

import (
	"slices"

	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

const integersAfterRule = "once a rule has run, Kyverno's JMESPath fails to compare the object's numbers"

// preconditionsInTurn minds that engine.invokeRuleHandler puts the object back with integers, which JMESPath takes for no numbers.
func (j judging) preconditionsInTurn(f form) Verdict {
	asFirst := preconditions(f.Scope, j.request, j.ignoresErrors())
	if len(j.policy.Rules) == 1 || j.rule.Job == policy.Generates {
		return asFirst
	}
	later := j.request
	later.AfterRule = true
	asLater := preconditions(f.Scope, later, j.ignoresErrors())
	if asLater.Answer == asFirst.Answer && asLater.Errors == asFirst.Errors {
		return asFirst
	}
	switch earlier, ran := j.earlierRule(f); ran {
	case No:
		return asFirst
	case Yes:
		asLater.Reason = words.Join(", as ", asLater.Reason, "rule "+earlier+" runs first, and "+integersAfterRule)
		return asLater
	default:
		return maybe(Precondition, "rule "+earlier+" may run first, and "+integersAfterRule)
	}
}

// earlierRule finds one that runs before a form. Its match is enough for that, whatever its preconditions say.
func (j judging) earlierRule(own form) (name string, runs Answer) {
	place := policy.Namespace{Name: j.request.Namespace, Labels: j.request.NamespaceLabels}
	position := slices.IndexFunc(j.policy.Rules, func(rule policy.Rule) bool { return rule.Name == j.rule.Name })
	for i, other := range j.policy.Rules {
		for _, f := range formsOf(j.policy, other, j.request) {
			// Autogen's rules come after all the written ones.
			before := f.generated == own.generated && i < position || !f.generated && own.generated
			selected := ownTerms(j.policy, f, j.request).Answer
			switch {
			case !before, other.Job != j.rule.Job, selected == No:
			// Kyverno may run the rules of each mode apart.
			case selected == Yes && j.policy.RuleModeIn(other, place) == j.policy.RuleModeIn(j.rule, place):
				return other.Name, Yes
			default:
				name, runs = other.Name, Maybe
			}
		}
	}
	return name, runs
}
