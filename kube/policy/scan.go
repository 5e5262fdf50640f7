package policy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
)

// ScanFit is how well a background scan stands in for admission. A scan poses as a CREATE by nobody.
type ScanFit struct {
	// Blind is why scans cannot show all that the rule would refuse, or empty.
	Blind string
	// Sparse means that an object which the rule selects may still have no result.
	Sparse bool
	// ReadsOperation means that a scan which only skips the rule has shown nothing.
	ReadsOperation bool
}

// ScanFit judges one rule.
func (p *Policy) ScanFit(rule Rule) ScanFit {
	// The parts of a spec that hold no expression, such as the operations of its constraints, must not count.
	var text []byte
	if p.Legacy() {
		text = slices.Clone(p.Field("/spec/webhookConfiguration/matchConditions"))
		written := p.Field(rulePath(p.ruleIndex(rule.Name)))
		for _, part := range []string{"/context", "/preconditions", "/celPreconditions", "/validate"} {
			text = append(text, plan.Lookup(written, part)...)
		}
	} else {
		text = p.withVariablesRead(slices.Concat(p.Field("/spec/matchConditions"), p.Field("/spec/validations")))
	}
	mentions := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	fit := ScanFit{Sparse: rule.sparse, ReadsOperation: mentions("request.operation")}
	switch {
	case skipsCreate(rule.Scope):
		fit.Blind = "it selects requests other than CREATE, and a scan judges every object as a CREATE"
	case fit.ReadsOperation && mentions(match.Update) && !mentions(match.Create):
		fit.Blind = "it treats an UPDATE apart, and a scan judges every object as a CREATE"
	case mentions("oldObject"):
		fit.Blind = "it compares with the old object, which a scan does not have"
	case mentions("userInfo"), slices.ContainsFunc(slices.Concat(rule.Scope.Match.Terms(), rule.Scope.Exclude.Terms()), match.Term.ByUser):
		fit.Blind = "it depends on who sends the request, which a scan does not know"
	}
	return fit
}

// withVariablesRead leaves out the one by which a converted policy lets an update be. That can only spare a request.
func (p *Policy) withVariablesRead(text []byte) []byte {
	var variables []match.Expression
	// A policy may have none.
	_ = json.Unmarshal(p.Field("/spec/variables"), &variables)
	for _, each := range slices.Backward(variables) {
		if spares := p.Origin.Kind != "" && each.Name == notation.AlreadyInvalid; !spares && bytes.Contains(text, []byte(each.Name)) {
			text = append(text, each.Expression...)
		}
	}
	return text
}

// skipsCreate reports whether some part of what a rule selects is judged on other operations only.
func skipsCreate(scope match.Scope) bool {
	omitsCreate := func(operations []string) bool { return len(operations) > 0 && !match.AnyName(operations, match.Create) }
	if scope.Constraints != nil {
		return slices.ContainsFunc(scope.Constraints.ResourceRules, func(rule match.ResourceRule) bool {
			return omitsCreate(rule.Operations)
		})
	}
	excludesOnlyCreate := func(term match.Term) bool {
		return slices.Contains(term.Resources.Operations, match.Create) && !slices.Contains(term.Resources.Operations, match.Update)
	}
	return slices.ContainsFunc(scope.Match.Terms(), func(term match.Term) bool { return omitsCreate(term.Resources.Operations) }) ||
		slices.ContainsFunc(scope.Exclude.Terms(), excludesOnlyCreate)
}

// AllowsExisting reports whether an object that already fails the rule may still be updated.
// Kyverno ignores overrides here, so a rule that is enforced only by one allows no such update.
func (p *Policy) AllowsExisting(rule Rule) bool {
	switch check := rule.Scope.Check; {
	case p.running.Does(release.RefusesExistingViolations):
		return false
	case p.running.Does(release.AllowsExistingByPatternOnly):
		return check.IgnoresDelete && !check.PodSecurity
	case p.running.May(release.PreconditionsBarExisting) && len(rule.Scope.Comparisons.Any)+len(rule.Scope.Comparisons.All) > 0:
		return false
	}
	return rule.allowsExisting && enforces(cmp.Or(rule.action, p.action))
}
