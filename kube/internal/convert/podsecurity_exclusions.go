package convert

import (
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
)

// exclusion is an entry of a rule's exclude, or of an exception's podSecurity. What is here mirrors pss.exemptExclusions.
type exclusion struct {
	ControlName, RestrictedField string
	Images, Values               []string
	// exception is the key of the one that it comes from, and matched holds where that one does.
	exception string
	matched   *c.Expr
	// place is its number among all.
	place int
}

func (e exclusion) inForce() *c.Expr {
	if e.exception == "" {
		return c.True
	}
	return e.matched
}

// precedes reports whether Kyverno is sure to apply it before another. Exceptions come after the rule, in no fixed order.
func (e exclusion) precedes(other exclusion) bool {
	return e.place < other.place && (e.exception == "" || e.exception == other.exception)
}

func (e exclusion) names(field string) bool {
	return e.RestrictedField == "" || e.RestrictedField == field
}

// lists holds if the exclusion takes the value that a field is faulted for.
func (e exclusion) lists(listed valueTest, v value) *c.Expr {
	if len(e.Values) == 0 {
		return c.True
	}
	return listed(v, e.Values)
}

// valueTest holds if some patterns match all that Kyverno finds wrong with a field.
type valueTest func(v value, patterns []string) *c.Expr

func textListed(v value, patterns []string) *c.Expr {
	return anyWildcard(patterns, nonNull(textShape, nonNull(v.Shape, v.orZero()).printed()))
}

// only is for a field that has one wrong value.
func only(wrong string) valueTest {
	return func(_ value, patterns []string) *c.Expr { return c.Bool(match.AnyName(patterns, wrong)) }
}

// restriction is what a control allows in one field of a Pod's spec or of a container.
type restriction struct {
	// field is the path to the value, through one list at most. Kyverno's name for it goes on with below.
	field, below string
	allows       func(value) *c.Expr
	listed       valueTest
}

func orElse(v value, absent *c.Expr) *c.Expr { return c.Method(v.optional, "orValue", absent) }

func notTrue(field string) restriction {
	return restriction{field: field, allows: func(v value) *c.Expr { return c.Not(v.orZero()) }, listed: only("true")}
}

// oneOf also allows a field that is not set.
func oneOf(field string, allowed ...string) restriction {
	allows := func(v value) *c.Expr { return c.In(orElse(v, c.Text(allowed[0])), c.Texts(allowed)) }
	return restriction{field: field, allows: allows, listed: textListed}
}

func (j podJudge) everywhere(rules ...restriction) *c.Expr {
	return c.And(j.inSpec(rules...), j.inContainers(rules...))
}

// inSpec is excused only by exclusions without images.
func (j podJudge) inSpec(rules ...restriction) *c.Expr {
	return c.And(lists.Map(rules, func(rule restriction) *c.Expr {
		excusing := lists.Filter(j.exclusions, func(e exclusion) bool { return len(e.Images) == 0 && e.names("spec."+rule.field) })
		return j.excused(j.pod.field("spec"), rule, excusing, exclusion.inForce)
	})...)
}

// inContainers tells the kinds of containers apart only if an exclusion does.
func (j podJudge) inContainers(rules ...restriction) *c.Expr {
	each := func(containers value, list string) *c.Expr {
		return j.all(containers, func(container value) *c.Expr { return j.meets(container, list, rules...) })
	}
	if !slices.ContainsFunc(j.exclusions, func(e exclusion) bool { return len(e.Images) > 0 && e.RestrictedField != "" }) {
		return each(j.containers(), "containers")
	}
	return c.And(lists.Map(containerLists, func(list string) *c.Expr { return each(j.containersIn(list), list) })...)
}

// meets judges a container of one of the lists.
func (j podJudge) meets(container value, list string, rules ...restriction) *c.Expr {
	applies := func(e exclusion) *c.Expr { return c.And(e.inForce(), textListed(container.field("image"), e.Images)) }
	return c.And(lists.Map(rules, func(rule restriction) *c.Expr {
		field := "spec." + list + "[*]." + rule.field + rule.below
		excusing := lists.Filter(j.exclusions, func(e exclusion) bool { return len(e.Images) > 0 && e.names(field) })
		return j.excused(container, rule, excusing, applies)
	})...)
}

// excused holds if a field is allowed, or some exclusion that applies lists its value.
func (j podJudge) excused(holder value, rule restriction, excusing []exclusion, applies func(exclusion) *c.Expr) *c.Expr {
	takes := func(e exclusion, v value) *c.Expr { return c.And(applies(e), e.lists(rule.listed, v)) }
	passes := func(v value) *c.Expr {
		return c.Or(rule.allows(v), c.Or(lists.Map(excusing, func(e exclusion) *c.Expr { return takes(e, v) })...))
	}
	path, inItem, isList := strings.Cut(rule.field, "[*].")
	list := valueAt(holder, path)
	switch {
	case !isList:
		return passes(list)
	case !overlap(excusing):
		return j.all(list, func(item value) *c.Expr { return passes(valueAt(item, inItem)) })
	}
	// For each item that an exclusion takes, Kyverno drops the first fault in the list, whichever item that is about.
	j.note("As in Kyverno, an item that two %s exclusions take also excuses another.", excusing[0].ControlName)
	faults := func(where func(value) *c.Expr) *c.Expr {
		return j.count(list, func(item value) *c.Expr {
			return c.And(c.Not(rule.allows(valueAt(item, inItem))), where(valueAt(item, inItem)))
		})
	}
	dropped := lists.Map(excusing, func(e exclusion) *c.Expr { return faults(func(v value) *c.Expr { return takes(e, v) }) })
	return c.Compare(faults(func(value) *c.Expr { return c.True }), "<=", c.Plus(dropped...))
}

func (b builder) count(list value, holds func(item value) *c.Expr) (count *c.Expr) {
	b.within(list, func(name string, item value) { count = c.Call("size", c.Filter(list.orZero(), name, holds(item))) })
	return count
}

// overlap reports whether two exclusions may list the same value.
func overlap(all []exclusion) bool {
	mayMeet := func(one, other string) bool {
		if !match.IsPattern(one) || !match.IsPattern(other) {
			return match.Name(one, other) || match.Name(other, one)
		}
		one, other = one[:strings.IndexAny(one, "*?")], other[:strings.IndexAny(other, "*?")]
		return strings.HasPrefix(one, other) || strings.HasPrefix(other, one)
	}
	var earlier []string
	for _, e := range all {
		for _, pattern := range e.Values {
			if slices.ContainsFunc(earlier, func(other string) bool { return mayMeet(pattern, other) }) {
				return true
			}
		}
		earlier = append(earlier, e.Values...)
	}
	return false
}

// needsImages is for a control that only containers can fail, and that a bare one does.
func (j podJudge) needsImages() {
	for _, e := range j.exclusions {
		if len(e.Images) == 0 {
			j.unsupported("an exclusion of %s without images, which Kyverno refuses", e.ControlName)
		}
	}
}
