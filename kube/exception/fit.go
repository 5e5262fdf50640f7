package exception

import (
	"slices"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
)

// Names reports whether the exception refers to a rule, by the name that Kyverno gives that rule for some kind.
func (e *Exception) Names(p *policy.Policy, rule string) bool {
	return slices.ContainsFunc(e.targets, func(t target) bool {
		if e.Legacy() {
			return p.Legacy() && t.PolicyName == p.Key() && match.AnyName(t.RuleNames, rule)
		}
		return !p.Legacy() && t.Name == p.Name && t.Kind == p.Kind
	})
}

// Fit is how a kyverno.io exception's kinds and rule names go together. Kyverno never implies an autogen name.
type Fit struct {
	// Useless means that none of the rules it names judges any of its kinds. Needed is then a name that would.
	Useless bool
	Needed  string
	// OnlyPods and OnlyControllers mean that it covers one half of a workload, so the other is still refused.
	OnlyPods, OnlyControllers bool
}

// Fit judges the exception against one of its policies.
func (e *Exception) Fit(p *policy.Policy) Fit {
	var fit Fit
	kinds := e.spec.Match.Kinds()
	everyKind := len(kinds) == 0 ||
		slices.ContainsFunc(kinds, func(text string) bool { return match.IsPattern(match.ParseKind(text).Kind) })
	if !e.Legacy() || everyKind {
		return fit
	}
	var pods, controllers, others, autogen bool
	for _, rule := range p.Rules {
		for _, text := range kinds {
			kind := match.ParseKind(text).Kind
			generated := slices.Contains(rule.Scope.Controllers, kind)
			switch {
			case generated && e.Names(p, report.Autogen(rule.Name, kind)):
				controllers = true
			case generated && e.Names(p, rule.Name):
				fit.Needed = report.Autogen(rule.Name, kind)
			case generated, !e.Names(p, rule.Name), !judgesKind(rule, kind):
			case kind == "Pod":
				pods, autogen = true, autogen || len(rule.Scope.Controllers) > 0
			default:
				others = true
			}
		}
	}
	fit.Useless = !pods && !controllers && !others
	fit.OnlyPods, fit.OnlyControllers = autogen && !controllers, controllers && !pods
	return fit
}

func judgesKind(rule policy.Rule, kind string) bool {
	return len(rule.Targets) == 0 || slices.ContainsFunc(rule.Targets, func(target match.Target) bool {
		return match.Name(match.ParseKind(target.Kind).Kind, kind)
	})
}
