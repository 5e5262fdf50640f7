package reach

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

const integersAfterRule = "once a rule has run, Kyverno's JMESPath fails to compare the object's numbers"

// preconditionsInTurn minds that engine.invokeRuleHandler puts the object back with integers, which JMESPath takes for no numbers.
func (j judging) preconditionsInTurn(f form) Verdict {
	asFirst := preconditions(f.Scope, j.request, j.ignoresErrors())
	if !j.mayCompareIntegers(f.Scope) {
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

// mayCompareIntegers spares most rules a second evaluation. Only a literal, a function, the old object or a context entry minds the type.
func (j judging) mayCompareIntegers(scope match.Scope) bool {
	hasOtherNumber := func(c match.Comparison) bool {
		text := string(c.Key) + string(c.Value)
		return strings.Contains(text, "`") || strings.Contains(text, "oldObject") || strings.Contains(text, "(") || len(scope.Context) > 0
	}
	return len(j.policy.Rules) > 1 && j.rule.Job != policy.Generates &&
		slices.ContainsFunc(slices.Concat(scope.Comparisons.Any, scope.Comparisons.All), hasOtherNumber)
}

// MisreadsNumbers says how a rule's deny comes out otherwise than it reads, for a request that reaches it. It is empty if it does not.
func MisreadsNumbers(p *policy.Policy, rule policy.Rule, r Request) string {
	position := slices.IndexFunc(p.Rules, func(other policy.Rule) bool { return other.Name == rule.Name })
	if !p.Legacy() || position < 0 || checksOf(p)[position].Deny == nil {
		return ""
	}
	rule.Scope.Comparisons = checksOf(p)[position].Deny.Conditions
	j, f, later := judging{policy: p, rule: rule, request: r}, formsOf(p, rule, r)[0], r.Subject
	later.AfterRule = true
	earlier, runs := j.earlierRule(f)
	asWritten, inTurn := expr.Preconditions(f.Comparisons, f.Context, r.Subject), expr.Preconditions(f.Comparisons, f.Context, later)
	if runs == No || asWritten.Truth == inTurn.Truth {
		return ""
	}
	outcome := map[expr.Truth]string{expr.True: "fails the object", expr.False: "passes the object"}[inTurn.Truth]
	return fmt.Sprintf("after rule %s, its deny %s although it reads otherwise: %s", earlier, cmp.Or(outcome, "ends in an error"), integersAfterRule)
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
