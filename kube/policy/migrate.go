package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
)

// Deprecated reports whether the policy's mode rests on spec.validationFailureAction or its overrides.
func (p *Policy) Deprecated() bool {
	return p.Legacy() && p.Mode() != None && (len(p.overrides) > 0 || enforces(p.action) ||
		slices.ContainsFunc(p.Rules, func(rule Rule) bool { return rule.Judges() && rule.ownAction() == "" }))
}

// Migrate moves the spec's action and overrides into the rules. It refuses unless every
// rule provably keeps its mode in every namespace. A step without changes means there is nothing to move.
func (p *Policy) Migrate() (plan.Step, error) {
	if !p.Legacy() {
		return plan.Step{}, fmt.Errorf("a %s has no spec.validationFailureAction", p.Kind)
	}
	step := plan.Edit(p.Meta)
	if !p.Deprecated() {
		return step, nil
	}
	for i, rule := range p.Rules {
		action := plan.Value(modeOf(enforces(cmp.Or(rule.ownAction(), p.action))))
		for j, image := range rule.images {
			if image.FailureAction == "" {
				step.Set(p.document, fmt.Sprintf("%s/verifyImages/%d/failureAction", rulePath(i), j), action)
			}
		}
		if rule.Job == Validates {
			step.Set(p.document, rulePath(i)+"/validate/failureAction", action)
			if overrides := p.overridesFor(i); len(overrides) > len(rule.overrides) {
				step.Set(p.document, rulePath(i)+"/validate/failureActionOverrides", plan.Value(overrides))
			}
		}
	}
	step.Set(p.document, specOverrides, nil)
	if before := p.Field(specAction); before != nil {
		step.Changes = append(step.Changes, plan.Change{Path: specAction, Before: before, Default: plan.Value(Audit)})
	}
	after, err := p.patched(&step)
	if err != nil {
		return plan.Step{}, err
	}
	for i, rule := range p.Rules {
		if !after.only(i).actsLike(p.only(i), "") {
			return plan.Step{}, errors.New(whyNotMigrated(rule))
		}
	}
	if p.running.Does(release.FirstRuleDecides) && !after.actsLike(p, "") {
		return plan.Step{}, errors.New("a rule might change its mode: " + p.running.Says(release.FirstRuleDecides))
	}
	step.Summary = p.Summary() + ", now set in the rules"
	return step, nil
}

// overridesFor picks the list with which a rule acts as it did under the spec's overrides, if one does.
func (p *Policy) overridesFor(i int) []override {
	rule := p.Rules[i]
	for _, list := range [][]override{rule.overrides, slices.Concat(rule.overrides, p.overrides)} {
		moved := p.only(i)
		moved.overrides = nil
		moved.Rules[0].action, moved.Rules[0].overrides = cmp.Or(rule.action, p.action), list
		moved.overridesByLabel = p.overridesByLabel || slices.ContainsFunc(list, func(o override) bool { return o.NamespaceSelector != nil })
		if conflict(list) == nil && moved.actsLike(p.only(i), "") {
			return list
		}
	}
	return rule.overrides
}

// only is the policy with just one of its rules.
func (p *Policy) only(i int) *Policy {
	one := *p
	one.Rules = []Rule{p.Rules[i]}
	return &one
}

func whyNotMigrated(rule Rule) string {
	if rule.Job == Verifies {
		return fmt.Sprintf("rule %s verifies images, and such a rule has no overrides of its own to take the spec's", rule.Name)
	}
	return fmt.Sprintf("rule %s would change its mode in some namespace: Kyverno reads the spec's overrides differently from a rule's"+
		" (after the rule's own action, and often without namespace labels), so decide by hand what is meant", rule.Name)
}
