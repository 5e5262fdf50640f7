package policy

import (
	"fmt"
	"slices"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
)

const specOverrides = specAction + "Overrides"

// overrideIn tries the places where an override can go, and keeps the first with which
// both resolvers give the wanted mode in that namespace and nothing changes elsewhere.
func (p *Policy) overrideIn(step *plan.Step, rules []int, request Request) error {
	ns, to := *request.In, request.To
	switch {
	case p.Namespace != "":
		return fmt.Errorf("%s applies only in %s", p, p.Namespace)
	case !p.Legacy():
		return fmt.Errorf("a %s has no per-namespace overrides: switch the whole policy, or split it in two with namespace selectors",
			p.Kind)
	}
	wrong := slices.DeleteFunc(slices.Clone(rules), func(i int) bool { return p.ruleMode(p.Rules[i], ns) == to })
	if len(wrong) == 0 {
		return nil
	}
	var refusal error
	for _, placement := range []func(*plan.Step, []int, Request) error{p.overrideSpec, p.overrideRules, p.overrideRulesKeepingSpec} {
		attempt := *step
		if err := placement(&attempt, wrong, request); err != nil {
			refusal = err
			continue
		}
		after, err := p.patched(&attempt)
		if err != nil {
			return err
		}
		if after.changesOnly(p, rules, ns, to) {
			*step = attempt
			return nil
		}
	}
	if refusal != nil {
		return refusal
	}
	return fmt.Errorf("no override gives %s in %s alone: Kyverno's two resolvers read this policy's overrides differently, "+
		"so another namespace or rule would change too", to, ns.Name)
}

func (p *Policy) overrideSpec(step *plan.Step, _ []int, request Request) error {
	return p.putFirst(step, specOverrides, p.overrides, request)
}

func (p *Policy) overrideRules(step *plan.Step, rules []int, request Request) error {
	return p.overrideEach(step, rules, request, nil)
}

// overrideRulesKeepingSpec copies the spec's overrides along, because the cache
// stops reading them once a rule has overrides of its own.
func (p *Policy) overrideRulesKeepingSpec(step *plan.Step, rules []int, request Request) error {
	return p.overrideEach(step, rules, request, p.overrides)
}

func (p *Policy) overrideEach(step *plan.Step, rules []int, request Request, inherited []override) error {
	for _, i := range rules {
		rule := p.Rules[i]
		if rule.Job == Verifies {
			return fmt.Errorf("rule %s verifies images, and such a rule has no overrides of its own", rule.Name)
		}
		list := rule.overrides
		if len(list) == 0 {
			list = inherited
		}
		if err := p.putFirst(step, rulePath(i)+"/validate/failureActionOverrides", list, request); err != nil {
			return err
		}
	}
	return nil
}

// putFirst heads a list with the namespace's override and takes its name out of the rest.
func (p *Policy) putFirst(step *plan.Step, path string, list []override, request Request) error {
	name := request.In.Name
	result := []override{{Action: string(request.To), Namespaces: []string{name}}}
	for _, entry := range list {
		if slices.Contains(entry.Namespaces, name) {
			entry.Namespaces = slices.DeleteFunc(slices.Clone(entry.Namespaces), func(other string) bool { return other == name })
			if len(entry.Namespaces) == 0 && entry.NamespaceSelector == nil {
				continue
			}
		}
		result = append(result, entry)
	}
	if err := conflict(result); err != nil {
		return err
	}
	step.Set(p.document, path, plan.Value(result))
	return nil
}

// conflict mirrors the check that Kyverno's policy webhook makes on each list of overrides.
func conflict(list []override) error {
	for _, one := range list {
		for _, other := range list {
			if enforces(one.Action) == enforces(other.Action) {
				continue
			}
			for _, pattern := range one.Namespaces {
				if i := slices.IndexFunc(other.Namespaces, func(name string) bool { return match.Name(pattern, name) }); i >= 0 {
					return fmt.Errorf("an override says %s for %s, and Kyverno rejects %s for %s beside it: narrow that pattern first",
						one.Action, pattern, other.Action, other.Namespaces[i])
				}
			}
		}
	}
	return nil
}

// changesOnly reports whether p differs from before just in the given rules' mode in ns.
func (p *Policy) changesOnly(before *Policy, rules []int, ns Namespace, to Mode) bool {
	for i, rule := range p.Rules {
		want := before.ruleMode(before.Rules[i], ns)
		if slices.Contains(rules, i) {
			want = to
		}
		if p.ruleMode(rule, ns) != want {
			return false
		}
	}
	return p.actsLike(before, ns.Name)
}
