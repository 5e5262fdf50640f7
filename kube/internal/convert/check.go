package convert

import (
	"encoding/json"
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/shape"
)

// These bound the work on a policy that was written to be large.
const deepestForeach, deepestPattern = 5, 16

// valid mirrors validator.validate. It holds unless a rule, as far as its match lets it, fails the object or ends in an error that counts.
func (b builder) valid(rule oldRule) *c.Expr {
	applies := b.conditions(rule.Preconditions)
	if applies.yes == c.False {
		return c.Or(applies.no, c.Bool(b.errorsPass))
	}
	// Some Pod fails any level of podSecurity.
	ok := b.passesOver(rule)
	if rule.Validate.PodSecurity == nil {
		ok = b.check(rule.Validate.oldCheck, b.subject)
	}
	if b.errorsPass || applies.total() {
		return c.Implies(applies.yes, ok)
	}
	return c.And(applies.errorFree, c.Or(applies.no, ok))
}

// check is a deny, a pattern or a foreach, which Kyverno looks for in that order.
func (b builder) check(check oldCheck, subject func() value) *c.Expr {
	switch {
	case check.Deny != nil:
		denies := b.conditions(check.Deny.Conditions)
		if b.errorsPass {
			return c.Not(denies.yes)
		}
		return denies.no
	case check.Pattern != nil, check.AnyPattern != nil:
		// A pattern passes over the object of a DELETE, though not over an element of a foreach.
		deletes := c.And(c.Bool(len(b.elements) == 0), b.operationIn(match.Delete))
		if deletes == c.True {
			return c.True
		}
		return c.Or(deletes, b.patterns(check, subject()))
	}
	var each []*c.Expr
	for _, entry := range check.Foreach {
		found, valid := b.foreach(entry, len(check.Foreach))
		each = append(each, found, valid)
	}
	return c.And(each...)
}

func (b builder) patterns(check oldCheck, subject value) *c.Expr {
	var pattern any
	var patterns []any
	if json.Unmarshal(check.Pattern, &pattern) == nil && pattern != nil {
		if depthOf(pattern) > deepestPattern {
			return b.tooDeep()
		}
		before := b.anchorMayBeMissing
		ok := b.pattern(pattern, subject, c.False).ok
		if failsOnlyPastAnchors(pattern, subject.Shape, false) {
			b.anchorMayBeMissing = before
		}
		b.mindMissingAnchor()
		return ok
	}
	if json.Unmarshal(check.AnyPattern, &patterns) != nil {
		return b.unsupported("an anyPattern that is not a list")
	}
	if depthOf(patterns) > deepestPattern {
		return b.tooDeep()
	}
	// Here an error is a failure like any other.
	defer func(before bool) { b.anchorMayBeMissing = before }(b.anchorMayBeMissing)
	return b.anyPattern(patterns, subject)
}

const missingAnchor = "Where the key of a () or ^() anchor is missing, Kyverno reports a failure as an error"

// mindMissingAnchor follows validate.MatchPattern, which turns a failure into an error while the key of some anchor has not been seen.
func (b builder) mindMissingAnchor() {
	switch {
	case !b.anchorMayBeMissing:
	case b.asOld:
		b.differs(missingAnchor + ", and does not count such an object as an existing violation. The new policy lets it be updated.")
	case b.errorsPass:
		b.differs(missingAnchor + ", which failurePolicy Ignore admits. The new policy refuses it.")
	}
}

func (b builder) tooDeep() *c.Expr {
	return b.unsupported("a pattern whose keys are nested more than %d deep", deepestPattern)
}

// foreach mirrors validator.validateForEach for one of so many entries. Its list must be found, and each element valid.
func (b builder) foreach(entry oldForeach, entries int) (found, valid *c.Expr) {
	list := b.elementsOf(entry)
	valid = b.all(list, func(item value) *c.Expr { return b.elementValid(entry, item) })
	if b.errorsPass || list.errorFree == c.True {
		return c.True, valid
	}
	if entries > 1 || !b.onlyCallsFail(list.errorFree) {
		b.differsInErrors("Kyverno passes over a foreach list that ends in an error if a key was missing or another entry applied. " +
			"The new policy fails there.")
	}
	return list.errorFree, valid
}

// elementsOf is the list of a foreach. Kyverno passes over one that is missing, and takes anything else for a list of one.
func (b builder) elementsOf(entry oldForeach) value {
	if len(b.elements) >= deepestForeach || hasVariable(entry.List) {
		return b.unknown("a foreach that is nested more than %d deep, or has a variable in its list", deepestForeach)
	}
	b.inBareQuery = true
	q := query{builder: b}
	list := q.read(strings.TrimSpace(entry.List))
	if list.fallback != nil {
		list = q.merged(list)
	}
	errorFree := list.errorFree
	switch list = list.errorAsNull(); {
	case list.present == c.False:
		list = nonNull(shape.ListOf(shape.Shape{}), c.List())
	case list.Type != shape.List:
		list = nonNull(q.toArray(list).Shape, c.If(list.present, q.toArray(list.assumingPresent()).cel, c.List()))
	}
	all := nonNull(list.Shape, list.orZero())
	if list.optional == nil {
		all.cel = b.shortened(identifierFor(list.name, "items"), all.cel)
	}
	all.name, all.errorFree = list.name, errorFree
	return all
}

// elementValid passes over an element whose preconditions end in an error, as Kyverno does.
func (b builder) elementValid(entry oldForeach, item value) *c.Expr {
	isThere, item := item.present, item.assumingPresent()
	b.elements = append(slices.Clone(b.elements), item)
	b.context = slices.Concat(b.context, entry.Context)
	subject := func() value {
		if !item.mayBe(shape.Map) || entry.ElementScope != nil && !*entry.ElementScope {
			return b.unknown("a foreach pattern that is matched against the whole object")
		}
		return b.scopeOf(item)
	}
	if entry.ElementScope != nil && *entry.ElementScope && item.Type != shape.Map {
		b.differs("With elementScope: true, Kyverno reports an error for an element that is no map. The new policy judges it.")
	}
	applies := c.And(isThere, b.conditions(entry.Preconditions).yes)
	ok := b.check(entry.oldCheck, subject)
	if !b.asOld && b.mayEndInError(entry) {
		b.differsInErrors("A condition in its foreach ends in an error where a field is missing, and Kyverno's versions treat that differently. " +
			"The new policy follows 1.19. Give the variable a default with || to make it exact.")
	}
	return c.Implies(applies, ok)
}

// scopeOf mirrors utils.AddElementToContext: in place of an element that is no map, a pattern is matched against the whole object.
func (b builder) scopeOf(item value) value {
	if item.Type == shape.Map {
		return item
	}
	if len(b.elements) > 1 {
		b.differs("Where an element of its inner foreach is no map, Kyverno matches the pattern against the outer one. The new policy does not.")
	}
	return nonNull(shape.Shape{Type: shape.Map}, c.If(item.hasType(shape.Map), item.cel, b.resource().cel))
}

// mayEndInError reports whether a valid object can make a condition on an element do so.
func (b builder) mayEndInError(entry oldForeach) bool {
	b = b.scratch()
	b.validObjectsOnly = true
	return !b.conditions(entry.Preconditions).total() || entry.Deny != nil && !b.conditions(entry.Deny.Conditions).total()
}
