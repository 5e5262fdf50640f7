package exception

import (
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
)

// Applies reports whether the exception lets a request of a workload past a rule.
// The rule has the name that Kyverno gives it for that kind.
func (e *Exception) Applies(p *policy.Policy, rule string, request match.Request, workload plan.Ref) match.Answer {
	if !e.names(p, rule) {
		return match.No
	}
	answer := match.Yes
	if e.Legacy() {
		answer = e.spec.Match.Selects(request)
	}
	conditional := e.spec.Conditions != nil || len(e.spec.MatchConditions) > 0
	switch {
	case conditional && e.asWritten():
		answer = match.If(e.madeFor == workload.String())
	case conditional:
		answer = min(answer, match.Maybe)
	}
	if len(e.spec.PodSecurity)+len(e.spec.Images)+len(e.spec.AllowedValues) > 0 {
		return min(answer, match.Maybe)
	}
	return answer
}

// asWritten reports whether kytop made the exception and it is unedited, so that its conditions need no evaluating.
// A copy that someone has adapted to another workload keeps the annotation, but no longer holds the name.
func (e *Exception) asWritten() bool {
	_, key, _ := strings.Cut(e.madeFor, " ")
	// CEL's quotes are escaped in JSON.
	text := strings.ReplaceAll(string(plan.Value(e.spec)), `\"`, `"`)
	for part := range strings.SplitSeq(key, "/") {
		if !strings.Contains(text, quote(part)) {
			return false
		}
	}
	return e.madeFor != "" && e.Generation <= 1
}

func (e *Exception) names(p *policy.Policy, rule string) bool {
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
			case generated && e.names(p, report.Autogen(rule.Name, kind)):
				controllers = true
			case generated && e.names(p, rule.Name):
				fit.Needed = report.Autogen(rule.Name, kind)
			case generated, !e.names(p, rule.Name), !judgesKind(rule, kind):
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
