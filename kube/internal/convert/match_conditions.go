package convert

import (
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/policy"
)

// scope is how a new policy tells the requests that are its business, beyond its constraints.
//
// The API server evaluates match conditions too, before Kyverno's filters and whatever the mode, and an error there refuses the request.
// So only what cannot end in one becomes a match condition, and the rest goes into the validation.
type scope struct {
	conditions   []match.Expression
	inValidation []*c.Expr
}

func (s *scope) addCondition(name string, condition *c.Expr) {
	if condition == c.True {
		return
	}
	name = unused(name, func(name string) bool {
		return slices.ContainsFunc(s.conditions, func(other match.Expression) bool { return other.Name == name })
	})
	s.conditions = append(s.conditions, match.Expression{Name: name, Expression: condition.String()})
}

func (r *ruleConversion) scopeFor(mode policy.Mode, place *c.Expr) scope {
	var s scope
	add := func(name string, condition *c.Expr) {
		// The API server has no namespaceObject.
		if condition.Count(celNamespace) > 0 || overCostLimit(condition) || callsOut(condition) || r.release.May(release.OwnWebhookLacksSelectors) {
			s.inValidation = append(s.inValidation, condition)
		} else {
			s.addCondition(name, condition)
		}
	}
	// A policy's own conditions take the place of the ConfigMap's.
	own := r.old.Spec.WebhookConfiguration.MatchConditions
	for _, each := range own {
		s.addCondition(each.Name, r.ownCondition(each, &s))
	}
	if len(own) == 0 && r.old.Admission {
		for _, each := range r.cluster.MatchConditions {
			add(each.Name, r.configCondition(each, &s))
		}
		if err := r.cluster.ConfigErr; err != nil {
			r.differs("If Kyverno's ConfigMap has matchConditions, the new policy lacks them. It cannot be read: %v.", err)
		}
	}
	add("selected", asCondition(r.perTarget(r.reached, func(b builder) *c.Expr {
		isPart := c.Or(c.Bool(b.targets[0].subresource != everything), b.targets[0].subresourceFits())
		return c.And(isPart, b.selected(r.rule.Match, r.rule.Exclude))
	})))
	add(strings.ToLower(string(mode))+"-in-this-namespace", asCondition(place))
	return s
}

// ownCondition carries over one of webhookConfiguration.matchConditions. One that needs a user takes nothing in a scan.
func (r *ruleConversion) ownCondition(written match.Expression, s *scope) *c.Expr {
	condition, reads := r.errorFreeCondition(written, s)
	// internal.checkMatchConditions evaluates it once more, on a request that it makes up from the new object.
	onDelete := r.operationIn(match.Delete) != c.False && reads.some("request.name", "request.namespace", "object.kind", "object.apiVersion")
	if onDelete || reads.absence || reads.some(madeUpFields...) || r.madeUpRequestDiffers(reads) {
		r.differs("Kyverno evaluates the match condition %s a second time, on a request that lacks what it reads, and may then skip the rule. "+
			"The new policy goes by the real request.", written.Name)
	}
	return c.And(c.Or(c.Bool(!r.old.Background || !reads.some("request.userInfo")), username().present), condition)
}

// configCondition carries over one of the ConfigMap's. Those do not count in a scan.
func (r *ruleConversion) configCondition(written match.Expression, s *scope) *c.Expr {
	if _, err := new(expr.Checker).Compile(written.Expression); err != nil {
		r.differs("The new kinds cannot evaluate the match condition %s of Kyverno's ConfigMap, so the new policy judges what that leaves out.", written.Name)
		return c.True
	}
	r.note("It has a copy of the match condition %s of Kyverno's ConfigMap, which Kyverno applies to the old kinds only.", written.Name)
	condition, _ := r.errorFreeCondition(written, s)
	return c.Or(c.And(c.Bool(r.old.Background), c.Not(username().present)), condition)
}

// errorFreeCondition guards what an author's condition reads. If that cannot be done, the condition goes into the validation.
func (r *ruleConversion) errorFreeCondition(written match.Expression, s *scope) (*c.Expr, readings) {
	b := r.builder
	if len(r.sent) > 0 {
		b = b.focused(r.sent...)
	}
	b.controllers = nil
	ported := b.port(written.Expression)
	guarded, known := b.guarded(ported.source)
	switch {
	case !known:
		r.differs("The match condition %s might end in an error, which the API server would answer for any request. "+
			"It is a part of the validation now, so Kyverno is called whatever it says.", written.Name)
		s.inValidation = append(s.inValidation, c.Verbatim(ported.source))
		return c.True, ported.readings
	case b.neverErrs(ported.source):
		return c.Verbatim(ported.source), ported.readings
	case r.ignoresErrors():
		return guarded.yes, ported.readings
	}
	r.differs("The match condition %s ends in an error where a field is missing, and the API server then refuses the request. "+
		"The new policy judges such a request.", written.Name)
	return c.Not(guarded.no), ported.readings
}
