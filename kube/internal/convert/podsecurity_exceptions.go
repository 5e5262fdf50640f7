package convert

import (
	"encoding/json"
	"slices"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
)

// An exception of the new kind knows no controls. So the policy has them, and the exception's successor switches them on:
// where that matches, Kyverno gives the policy its allowedValues, which hold the old exception's key.

func (e *oldException) partial() bool { return len(e.Spec.PodSecurity) > 0 }

// namingExceptions are those that name the rule.
func (r *ruleConversion) namingExceptions() []*oldException {
	return lists.Filter(r.exceptions, func(e *oldException) bool {
		return slices.ContainsFunc(r.targets, func(t target) bool { return e.names(r.old.Key(), r.rule.Name, t) })
	})
}

func (r *ruleConversion) mindControlExceptions() {
	named := r.namingExceptions()
	r.allowedValues = map[plan.Ref][]string{}
	for _, e := range lists.Filter(named, (*oldException).partial) {
		r.needs(release.LacksAllowedValues, r.release)
		r.allowedValues[e.ref] = []string{e.ref.Key()}
		r.note("The policy has the controls of %s, whose successor switches them on with allowedValues.", e.ref)
	}
	if partial := len(r.allowedValues); partial > 0 && partial < len(named) && r.release.May(release.PartialExceptionCancelsWhole) {
		r.differs("Where an exception from the whole rule matches beside one from some controls, only the second holds: %s.",
			r.release.Says(release.PartialExceptionCancelsWhole))
	}
}

// exceptedControls are the exclusions that the exceptions bring.
func (r *ruleConversion) exceptedControls(b builder) (all []exclusion) {
	for _, e := range lists.Filter(r.namingExceptions(), (*oldException).partial) {
		matched := c.In(c.Text(e.ref.Key()), c.Field(c.Name("exceptions"), "allowedValues"))
		if b.asOld && e.readsObject() {
			matched = r.matchedOld(e)
		}
		for _, written := range e.Spec.PodSecurity {
			entry := exclusion{exception: e.ref.Key(), matched: matched}
			if json.Unmarshal(written, &entry) != nil {
				b.unsupported("the podSecurity of %s, which cannot be read", e.ref)
			}
			all = append(all, entry)
		}
	}
	return all
}

// wasExempt holds if an exception took the old object, which podSecurity alone then does not count as an existing violation.
func (r *ruleConversion) wasExempt() *c.Expr {
	exempt := c.False
	for _, e := range r.namingExceptions() {
		if r.rule.Validate.PodSecurity != nil && !e.partial() && e.readsObject() {
			exempt = c.Or(exempt, r.matchedOld(e))
		}
	}
	return exempt
}

// readsObject reports whether an update can change what the exception matches.
func (e *oldException) readsObject() bool {
	byMetadata := func(term match.Term) bool {
		return term.Resources.Selector != nil || len(term.Resources.Annotations) > 0
	}
	return len(e.Spec.Conditions.Any)+len(e.Spec.Conditions.All) > 0 || slices.ContainsFunc(e.Spec.Match.Terms(), byMetadata)
}

// matchedOld is a copy of an exception's match for the old object, which its successor says nothing about.
func (r *ruleConversion) matchedOld(e *oldException) *c.Expr {
	b := newBuilder(ofException, r.effort, r.release).judgingOld()
	block := match.Block{Any: e.Spec.Match.Any, All: e.Spec.Match.All}
	byRequest := func(term match.Term) bool {
		isPart := func(kind string) bool { return match.ParseKind(kind).Subresource != "" }
		return term.ByUser() || slices.ContainsFunc(term.Resources.Kinds, isPart)
	}
	matched := b.perTarget(r.reached, func(b builder) *c.Expr {
		return c.And(c.Bool(e.names(r.old.Key(), r.rule.Name, b.targets[0])), b.block(block, true), b.conditions(e.Spec.Conditions).yes)
	})
	if b.obstacle != "" || len(b.differences) > 0 || slices.ContainsFunc(block.Terms(), byRequest) {
		r.differs("Kyverno does not count an object that %s took as an existing violation. The new policy may let it be updated.", e.ref)
		return c.False
	}
	return matched
}
