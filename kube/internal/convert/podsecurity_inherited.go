package convert

import (
	"slices"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
)

// These are the two controls that a container meets by a setting of its own or by the Pod's.

func (j podJudge) seccomp() *c.Expr {
	const profile = "securityContext.seccompProfile"
	confining := oneOf(profile+".type", "RuntimeDefault", "Localhost")
	valid := j.everywhere(confining)
	if !j.restricted {
		return valid
	}
	isSet := func(v value) *c.Expr { return v.present }
	inPod := valueAt(j.pod, "spec."+confining.field).present
	// Kyverno does not look for containers without a profile once one has a wrong one, even if that is excluded.
	someWrong := c.False
	if len(j.exclusions) > 0 {
		someWrong = j.exists(j.containers(), func(each value) *c.Expr { return c.Not(confining.allows(valueAt(each, confining.field))) })
	}
	setting := restriction{field: confining.field, allows: isSet, listed: func(value, []string) *c.Expr { return c.True }}
	firstUnset := func() *c.Expr {
		return firstOf(j.containersWhere(j.containersIn("containers"), setting.field, isUnset))
	}
	return c.And(valid, j.onLinux(c.Or(inPod, someWrong, j.sparing(setting, c.True, firstUnset))))
}

func (j podJudge) nonRoot() *c.Expr {
	const field = "securityContext.runAsNonRoot"
	inPod := valueAt(j.pod, "spec."+field)
	notFalse := restriction{field: field, allows: func(v value) *c.Expr { return orElse(v, c.True) }, listed: only("false")}
	isTrue := restriction{
		field:  field,
		allows: func(v value) *c.Expr { return orElse(v, inPod.orZero()) },
		listed: func(v value, patterns []string) *c.Expr { return c.Or(c.Not(v.present), notFalse.listed(v, patterns)) },
	}
	// Kyverno lists the containers that say false, and then those that say nothing. Excusing the Pod moves the last one to the front.
	first := func() *c.Expr {
		isFalse := func(v value) *c.Expr { return c.Not(notFalse.allows(v)) }
		failing := func(list value) *c.Expr {
			return c.Plus(j.containersWhere(list, field, isFalse), j.containersWhere(list, field, isUnset))
		}
		own, excluded := j.containersIn("containers"), j.exclusions[0]
		all := j.named(j.aboutObject("mayRunAsRoot"), failing(j.containers()))
		last := c.Index(all, c.Minus(c.Call("size", all), c.Number(1)))
		movesLast := c.And(isFalse(inPod), c.Bool(excluded.RestrictedField == ""), excluded.lists(notFalse.listed, inPod), c.In(last, own.cel))
		return c.If(movesLast, last, firstOf(failing(own)))
	}
	return c.And(j.inSpec(notFalse), j.sparing(isTrue, c.Not(inPod.orZero()), first))
}

func isUnset(v value) *c.Expr { return c.Not(v.present) }

func firstOf(list *c.Expr) *c.Expr { return c.Index(list, c.Number(0)) }

func (j podJudge) containersWhere(list value, field string, holds func(value) *c.Expr) (kept *c.Expr) {
	j.within(list, func(name string, each value) { kept = c.Filter(list.orZero(), name, holds(valueAt(each, field))) })
	return kept
}

// sparing is inContainers for these controls. Kyverno tries an exclusion without images on a Pod with one bare container. Where that
// container fails, as it does if the Pod lacks the setting, Kyverno excuses the first of spec.containers that still fails.
func (j podJudge) sparing(rule restriction, bareFails *c.Expr, first func() *c.Expr) *c.Expr {
	takesOwn := func(e exclusion) bool { return e.names("spec.containers[*]." + rule.field) }
	byImage := lists.Filter(j.exclusions, func(e exclusion) bool { return len(e.Images) > 0 && takesOwn(e) })
	spares := lists.Filter(j.exclusions, func(e exclusion) bool {
		leavesNone := func(other exclusion) bool {
			return slices.Contains(other.Images, everything) && len(other.Values) == 0 && (other.exception == "" || other.exception == e.exception)
		}
		return len(e.Images) == 0 && takesOwn(e) && !slices.ContainsFunc(byImage, leavesNone)
	})
	if len(spares) == 0 {
		return j.inContainers(rule)
	}
	others := func(list string) *c.Expr {
		return j.all(j.containersIn(list), func(each value) *c.Expr { return j.meets(each, list, rule) })
	}
	own, spare := j.containersIn("containers"), spares[0]
	comeLast := lists.All(spares, func(e exclusion) bool {
		return lists.All(byImage, func(other exclusion) bool { return other.precedes(e) })
	})
	isLater := func(other exclusion) bool { return other.place == spare.place || spare.precedes(other) }
	comesFirst := len(spares) == 1 && lists.All(j.exclusions, isLater)
	var ofOwn *c.Expr
	if comesFirst && !comeLast {
		spared := j.named(j.aboutObject("sparedContainer"), c.Field(first(), "name"))
		ofOwn = j.all(own, func(each value) *c.Expr {
			return c.Or(j.meets(each, "containers", rule), c.And(spare.inForce(), bareFails, c.Equal(each.field("name").cel, spared)))
		})
	} else {
		if !comeLast {
			j.differs("Each %s exclusion without images also excuses one container. Which one depends on the order of the exclusions "+
				"in Kyverno, and in the new policy it is one that no other excuses.", spare.ControlName)
		}
		allowed := lists.Map(spares, func(e exclusion) *c.Expr { return c.If(c.And(e.inForce(), bareFails), c.Number(1), c.Number(0)) })
		failing := j.count(own, func(each value) *c.Expr { return c.Not(j.meets(each, "containers", rule)) })
		ofOwn = c.Compare(failing, "<=", c.Plus(allowed...))
	}
	j.note("As in Kyverno, the %s exclusion without images also excuses one of spec.containers.", spare.ControlName)
	return c.And(others("initContainers"), ofOwn, others("ephemeralContainers"))
}
