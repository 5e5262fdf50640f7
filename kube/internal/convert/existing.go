package convert

import (
	"slices"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// validation.matchResource matches the old object as if these had sent it.
const (
	oldObjectUser  = "kyverno:kyverno-invalid-controller"
	oldObjectGroup = "kyverno:invalidgroup"
)

// judgingOld mirrors validator.validateOldObject: the old object is created, by another user and through no subresource.
// An error there is no violation.
func (b builder) judgingOld() builder {
	b.asOld, b.errorsPass = true, true
	return b
}

// allowsExisting reports whether the policy for a mode lets an object that already fails be updated.
// One that audits does so if the rule would once it enforced, so that it needs no other change then.
func (r *ruleConversion) allowsExisting(mode policy.Mode) bool {
	if mode == policy.Enforce {
		return r.old.AllowsExisting(r.reduced)
	}
	return r.rule.Validate.CEL == nil && !plan.Same(plan.Lookup(r.written, "/validate/allowExistingViolations"), plan.Value(false))
}

// alreadyInvalid holds for an update whose old object fails too. The new kinds have no setting for that.
func (r *ruleConversion) alreadyInvalid(b builder, mode policy.Mode, valid *c.Expr) *c.Expr {
	updates := b.operationIn(match.Update)
	if updates == c.False || valid == c.True || !r.allowsExisting(mode) {
		return c.False
	}
	wasSelected := r.wasSelected(b)
	if wasSelected == c.False {
		return c.False
	}
	said := len(r.differences)
	wasInvalid := c.And(wasSelected, c.Not(r.wasExempt()), c.Not(allOf(r.requirements(b.judgingOld()))))
	if mode == policy.Audit && len(r.differences) > said {
		r.differs("That matters where the rule enforces, or is switched to.")
	}
	if wasInvalid == c.False {
		return c.False
	}
	// An error on the new object is not let through either.
	fails, lenient := c.True, b
	if !b.errorsPass && hasVariable(string(plan.Lookup(r.written, "/validate"))) {
		lenient.errorsPass, lenient.remarks = true, &remarks{}
		if passes := allOf(r.requirements(lenient)); !c.Same(passes, valid) {
			fails = c.Not(passes)
		}
	}
	if mode == policy.Audit && (r.old.Spec.EmitWarning || !r.old.Background) {
		r.note("The update of an object that failed already passes in Audit too, with no warning. Only a scan reports that object again.")
	}
	return b.named(notation.AlreadyInvalid, c.And(updates, fails, wasInvalid))
}

// wasSelected is for an update that the rule selects. It leaves out what is known of that already, such as its namespace.
func (r *ruleConversion) wasSelected(b builder) *c.Expr {
	var updated []reach
	for _, each := range r.reached {
		if slices.Contains(each.operations, match.Update) {
			updated = append(updated, reach{target: each.target, operations: []string{match.Update}})
		}
	}
	return b.perTarget(updated, func(b builder) *c.Expr {
		known := b.scratch().selected(r.rule.Match, r.rule.Exclude).Conjuncts()
		isKnown := func(test *c.Expr) bool {
			return slices.ContainsFunc(known, func(other *c.Expr) bool { return c.Same(test, other) })
		}
		return c.And(lists.Without(r.selectsOld(b.judgingOld()).Conjuncts(), isKnown)...)
	})
}

// selectsOld mirrors validation.matchResource, for the builder's one target. That fails to read any preconditions, and so selects nothing.
func (r *ruleConversion) selectsOld(b builder) *c.Expr {
	hasPreconditions := plan.Lookup(r.written, "/preconditions") != nil
	// Autogen drops empty ones.
	if b.targets[0].controller {
		hasPreconditions = len(r.rule.Preconditions.Any)+len(r.rule.Preconditions.All) > 0
	}
	if hasPreconditions && r.release.May(release.PreconditionsBarExisting) {
		return c.False
	}
	return b.selected(r.rule.Match, r.rule.Exclude)
}
