package convert

import (
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/shape"
)

// verdict is what some conditions come to. They are errorFree where they come to yes or no, and elsewhere end in an error.
type verdict struct{ yes, no, errorFree *c.Expr }

func verdictOf(holds, errorFree *c.Expr) verdict {
	return verdict{yes: c.And(errorFree, holds), no: c.And(errorFree, c.Not(holds)), errorFree: errorFree}
}

func (v verdict) negated() verdict { return verdict{yes: v.no, no: v.yes, errorFree: v.errorFree} }

// total reports whether the conditions never end in an error.
func (v verdict) total() bool { return v.errorFree == c.True }

// and looks at the next verdict only if this one is yes.
func (v verdict) and(next verdict) verdict {
	return verdict{
		yes:       c.And(v.yes, next.yes),
		no:        c.And(v.errorFree, c.Or(v.no, next.no)),
		errorFree: c.And(v.errorFree, c.Or(v.no, next.errorFree)),
	}
}

// conditions mirrors variables.EvaluateConditions for a rule, and conditions.CheckAnyAllConditions for the others.
// A rule tests any and then, whatever that gives, all. The others test all first.
func (b builder) conditions(conditions match.Comparisons) verdict {
	whole := b.verdictOn(conditions)
	return verdict{yes: b.callingOnce(whole.yes), no: b.callingOnce(whole.no), errorFree: b.callingOnce(whole.errorFree)}
}

func (b builder) verdictOn(conditions match.Comparisons) verdict {
	all, some := verdictOf(c.True, c.True), verdictOf(c.False, c.True)
	for _, comparison := range slices.Backward(conditions.All) {
		if b.affords(c.Length(all.yes, all.no, all.errorFree)) {
			all = b.comparison(comparison).and(all)
		}
	}
	for _, comparison := range slices.Backward(conditions.Any) {
		if b.affords(c.Length(some.yes, some.no, some.errorFree)) {
			some = b.comparison(comparison).negated().and(some.negated()).negated()
		}
	}
	switch {
	case conditions.Any == nil, b.owner != ofRule && len(conditions.Any) == 0:
		return all
	case b.owner != ofRule:
		return all.and(some)
	}
	both := some.and(all)
	both.no, both.errorFree = c.And(all.errorFree, both.no), c.And(some.errorFree, all.errorFree)
	return both
}

func (b builder) comparison(comparison match.Comparison) verdict {
	key, other := b.operand(comparison.Key), b.operand(comparison.Value)
	if key.written == nil && other.written == nil {
		key, other = b.withName(key, "key"), b.withName(other, "other")
	}
	holds := key.test(func(key value) *c.Expr {
		return other.test(func(other value) *c.Expr { return b.operate(comparison.Operator, key, other) })
	})
	return verdictOf(holds, c.And(key.errorFree, other.errorFree))
}

// withName is for an operand that the expression will read several times.
func (b builder) withName(v value, otherwise string) value {
	name := identifierFor(v.name, otherwise)
	if v.cel.Count(celOldObject) > 0 || v.cel.Count(variable("oldPod")) > 0 {
		name = "previous" + capital(name)
	}
	if v.present == c.True {
		v.cel = b.shortened(name, v.cel)
	}
	return v
}

var orderings = map[string]string{"GreaterThan": ">", "GreaterThanOrEquals": ">=", "LessThan": "<", "LessThanOrEquals": "<="}

// operate applies an operator to a key and a value, each of which is either there or null.
func (b builder) operate(operator string, key, other value) *c.Expr {
	if !b.affords(key.bulk() + other.bulk()) {
		return c.False
	}
	if key.holdsVastQuantity() || other.holdsVastQuantity() {
		return b.unsupported(vastQuantity)
	}
	isDeprecated := operator == "In" || operator == "NotIn" || strings.HasPrefix(operator, "Duration")
	if other.written != nil && (!isDeprecated || key.choices != nil && other.Type == shape.List) {
		settled := func(key any) *c.Expr {
			holds, err := expr.Operate(operator, key, other.written.json)
			if err != nil {
				return b.unsupported("the operator %s on these values", operator)
			}
			return c.Bool(holds)
		}
		switch {
		case key.written != nil:
			return settled(key.written.json)
		case key.choices != nil:
			return among(key, func(choice string) bool { return settled(choice) == c.True })
		case key.Type == shape.Bool && key.cel.Boolean():
			return c.If(key.cel, settled(true), settled(false))
		case key.Type == shape.Bool:
			return byTruth(key, func(truth bool) *c.Expr { return settled(truth) })
		}
	}
	switch {
	case key.present == c.False:
		return c.False
	case other.present == c.False:
		return c.Bool(strings.HasPrefix(operator, "NotEqual"))
	case key.mayHoldNulls, other.mayHoldNulls:
		b.differs("Kyverno keeps a null in a multiselect list for each member that is missing, and compares that too. The new policy leaves it out.")
	}
	switch operator {
	case "Equal", "Equals":
		return b.equals(key, other)
	case "NotEqual", "NotEquals":
		return c.And(c.Not(b.equals(key, other)), c.Not(b.stopsNotEquals(key, other)))
	case "AnyIn", "AllIn", "AnyNotIn", "AllNotIn":
		return b.membership(membership{all: strings.HasPrefix(operator, "All"), negated: strings.HasSuffix(operator, "NotIn")}, key, other)
	case "In", "NotIn":
		return b.strictMembership(membership{all: operator == "In", negated: operator == "NotIn"}, key, other)
	}
	if name, isOfDurations := strings.CutPrefix(operator, "Duration"); isOfDurations && orderings[name] != "" {
		return orderedDurations(key, orderings[name], other)
	}
	if order := orderings[operator]; order != "" {
		return b.ordered(key, order, other)
	}
	return b.unsupported("the operator %s on these values", operator)
}
