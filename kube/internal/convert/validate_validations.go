package convert

import (
	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/policy"
)

// validations mirrors engine.invokeRuleHandler and what follows it, for a rule that is not in CEL already.
func (r *ruleConversion) validations(b builder, mode policy.Mode, inScope *c.Expr) (all []validation) {
	preconditions := b.conditions(r.rule.Preconditions)
	// What takes a call is asked last, and so only of a request that fails.
	isCostly := callsOut(inScope)
	unless := func(applies, holds *c.Expr) *c.Expr {
		if isCostly {
			return c.Or(holds, c.Not(applies))
		}
		return c.Implies(applies, holds)
	}
	inScope = b.named(notation.InScope, inScope)
	if !preconditions.total() && !b.errorsPass {
		all = append(all, b.asValidation(unless(inScope, preconditions.errorFree), c.Text("A field that the preconditions read is missing.")))
	}
	applies := c.And(inScope, preconditions.yes, c.Not(b.passesOver(r.rule)))
	if applies != c.False {
		required := lists.Without(r.requirements(b), func(each requirement) bool { return each.holds == c.True })
		applies = b.shortened(notation.Applies, applies)
		alreadyInvalid := r.alreadyInvalid(b, mode, allOf(required))
		for _, each := range required {
			holds, message := b.explained(each, r.rule, len(required))
			all = append(all, b.asValidation(unless(applies, c.Or(holds, alreadyInvalid)), message))
		}
	}
	if scanned := r.errorsInScans(b, inScope); scanned != c.True {
		all = append(all, b.asValidation(scanned, c.Text("A field that the rule reads is missing.")))
	}
	if all == nil {
		all = append(all, b.asValidation(c.True, c.Text(messageOf(r.rule))))
	}
	return all
}

func (b builder) asValidation(holds, message *c.Expr) validation {
	b.mindCost(holds)
	return validation{Expression: holds.String()}.saying(message)
}

// errorsInScans keeps in the reports what failurePolicy Ignore admits. A scan has no user, and neither has the Kyverno CLI.
func (r *ruleConversion) errorsInScans(b builder, inScope *c.Expr) *c.Expr {
	if !b.errorsPass || !r.mayEndInAnError() {
		return c.True
	}
	b.errorsPass, b.remarks = false, &remarks{}
	return c.Or(username().present, c.Not(inScope), b.valid(r.rule))
}
