package celtree

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

var (
	opposites = map[string]string{"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
	// orders has the results of a three-way comparison for which each operator holds.
	orders = map[string][]int{"==": {0}, "!=": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}
)

// Compare applies one of ==, !=, <, <=, > and >=.
func Compare(left *Expr, operator string, right *Expr) *Expr {
	switch {
	case left.form == numberLiteral && right.form == numberLiteral:
		return Bool(slices.Contains(orders[operator], cmp.Compare(left.number, right.number)))
	case left.Literal() && right.Literal() && (operator == "==" || operator == "!="):
		return Bool(Same(left, right) == (operator == "=="))
	case left.Literal() && (operator == "==" || operator == "!="):
		left, right = right, left
	}
	if right.flat == "0" && slices.Contains([]string{"==", "<=", "!=", ">"}, operator) {
		if some := someKept(left); some != nil {
			return If(Bool(operator == "!=" || operator == ">"), some, Not(some))
		}
	}
	// The compiler orders an int and a double, but does not test them for equality.
	if right.form == numberLiteral && strings.Contains(right.flat, ".") && left.text == "size" && (operator == "==" || operator == "!=") {
		return Bool(operator == "!=")
	}
	return build(Expr{form: relation, text: operator, args: []*Expr{left, right}})
}

// Equal is Compare with ==.
func Equal(left, right *Expr) *Expr { return Compare(left, "==", right) }

// In tests for an item of a list or a key of a map.
func In(item, collection *Expr) *Expr {
	switch items := collection.args; {
	case collection.listsKeys():
		return In(item, items[0])
	case collection == EmptyMap:
		return False
	case collection.form != listLiteral:
	case len(items) == 0:
		return False
	case len(items) == 1:
		return Equal(item, items[0])
	case item.Literal() && !slices.ContainsFunc(items, func(e *Expr) bool { return !e.Literal() }):
		return Bool(slices.ContainsFunc(items, func(e *Expr) bool { return Same(e, item) }))
	}
	return build(Expr{form: relation, text: "in", args: []*Expr{item, collection}})
}

// Not moves the negation inwards as far as it goes.
func Not(e *Expr) *Expr {
	// The constants are shared between goroutines, so nothing is remembered on them.
	if e.Constant() {
		return Bool(e == False)
	}
	if e == TooLarge {
		return e
	}
	if e.negated == nil {
		e.negated = negate(e)
		if e.negated.nesting > deepestSimplified {
			e.negated.negated = e
		}
	}
	return e.negated
}

func negate(e *Expr) *Expr {
	switch {
	case e.form == negation:
		return e.args[0]
	case e.form == relation && opposites[e.text] != "":
		return Compare(e.args[0], opposites[e.text], e.args[1])
	case e.form == conjunction:
		return Or(negateEach(e.args)...)
	case e.form == disjunction:
		return And(negateEach(e.args)...)
	case e.form == conditional:
		return If(e.args[0], Not(e.args[1]), Not(e.args[2]))
	case e.form == macro && e.text == "all":
		return Exists(e.args[0], e.variable, Not(e.args[1]))
	case e.form == macro && e.text == "exists":
		return All(e.args[0], e.variable, Not(e.args[1]))
	}
	return build(Expr{form: negation, args: []*Expr{e}})
}

func negateEach(conditions []*Expr) []*Expr {
	negated := make([]*Expr, len(conditions))
	for i, condition := range conditions {
		negated[i] = Not(condition)
	}
	return negated
}

// And holds if all do. A later condition may read what an earlier one guards.
func And(conditions ...*Expr) *Expr { return facts{}.join(conjunction, conditions) }

// Or holds if one does.
func Or(conditions ...*Expr) *Expr { return facts{}.join(disjunction, conditions) }

// Implies holds unless the premise does and the consequence does not.
func Implies(premise, consequence *Expr) *Expr { return Or(Not(premise), consequence) }

// If chooses between two values.
func If(condition, then, otherwise *Expr) *Expr {
	switch {
	case condition == True, Same(then, otherwise):
		return then
	case condition == False:
		return otherwise
	case then == True:
		return Or(condition, otherwise)
	case then == False:
		return And(Not(condition), otherwise)
	case otherwise == True:
		return Or(Not(condition), then)
	case otherwise == False:
		return And(condition, then)
	}
	return build(Expr{form: conditional, args: []*Expr{condition, then, otherwise}})
}

// deepestSimplified is the nesting beyond which an expression is left as it is. Each level can double the work of simplifying it.
const deepestSimplified = 8

// facts are the conditions whose value is known at some place, because an earlier one would have ended the evaluation.
type facts map[string]*Expr

func (known facts) join(as form, conditions []*Expr) *Expr {
	neutral, operator := True, "&&"
	if as == disjunction {
		neutral, operator = False, "||"
	}
	// Most joins have one condition beside constants, which was simplified when it was built.
	if only, is := onlyOne(conditions, neutral); is && len(known) == 0 {
		return only
	}
	known = maps.Clone(known)
	var kept []*Expr
	for i, condition := range conditions {
		parts := []*Expr{known.simplify(condition)}
		if parts[0].form == as {
			parts = parts[0].args
		}
		for _, part := range parts {
			if part == Not(neutral) {
				return part
			}
			if part == neutral {
				continue
			}
			if i < len(conditions)-1 {
				known[part.flat], known[Not(part).flat] = neutral, Not(neutral)
			}
			kept = merge(kept, part, as)
		}
	}
	switch len(kept) {
	case 0:
		return neutral
	case 1:
		return kept[0]
	}
	return build(Expr{form: as, text: operator, args: kept})
}

// onlyOne is the one condition that is not neutral, or is neutral itself if there is none.
func onlyOne(conditions []*Expr, neutral *Expr) (only *Expr, is bool) {
	only = neutral
	for _, condition := range conditions {
		switch {
		case condition == neutral:
		case only != neutral:
			return nil, false
		default:
			only = condition
		}
	}
	return only, true
}

func (known facts) simplify(e *Expr) *Expr {
	switch {
	case known[e.flat] != nil:
		return known[e.flat]
	case e.nesting > deepestSimplified:
	case len(known) > 0 && (e.form == conjunction || e.form == disjunction):
		// An unchanged expression stays itself, and so keeps the negation that it remembers.
		if simpler := known.join(e.form, e.args); !Same(simpler, e) {
			return simpler
		}
	}
	return e
}

// merge turns x == 'a' || x == 'b' into x in ['a', 'b'], and likewise for its negation.
func merge(kept []*Expr, next *Expr, as form) []*Expr {
	if len(kept) == 0 {
		return append(kept, next)
	}
	positive := func(e *Expr) *Expr {
		if as == conjunction {
			return Not(e)
		}
		return e
	}
	last := len(kept) - 1
	// A test of the type rules out null by itself.
	if isNull, otherType := positive(kept[last]), positive(next); isNull.is("==") && isNull.args[1] == Null && otherType.is("!=") &&
		Same(otherType.args[0], Call("type", isNull.args[0])) {
		return append(kept[:last], next)
	}
	subject, before := positive(kept[last]).choices()
	other, after := positive(next).choices()
	if subject == nil || other == nil || !Same(subject, other) {
		return append(kept, next)
	}
	kept[last] = positive(In(subject, List(slices.Concat(before, after)...)))
	return kept
}

func (e *Expr) is(operator string) bool { return e.form == relation && e.text == operator }

// choices takes apart a test that a subject is one of some strings.
func (e *Expr) choices() (subject *Expr, texts []*Expr) {
	switch {
	case e.form != relation:
	case e.text == "==" && e.args[1].form == textLiteral:
		return e.args[0], e.args[1:]
	case e.text == "in" && e.args[1].form == listLiteral && e.args[1].args[0].form == textLiteral:
		return e.args[0], e.args[1].args
	}
	return nil, nil
}

// StrictlyImplies holds where a condition does not, and elsewhere if the consequence does. Unlike Implies, it never hides the condition's error.
func StrictlyImplies(condition, consequence *Expr) *Expr {
	if condition.Constant() {
		return Implies(condition, consequence)
	}
	return build(Expr{form: conditional, args: []*Expr{condition, consequence, True}})
}

// mostCases bounds the tests that Always splits on, since each doubles its work.
const mostCases = 12

// Always reports whether a condition holds however its tests come out. It is false if that is too much work to tell.
func Always(condition *Expr) bool { return always(condition, mostCases) }

func always(condition *Expr, cases int) bool {
	if condition.Constant() || cases == 0 {
		return condition == True
	}
	test := condition
	for test.form == conjunction || test.form == disjunction {
		test = test.args[0]
	}
	given := func(truth *Expr) *Expr {
		return facts{test.flat: truth, Not(test).flat: Not(truth)}.simplify(condition)
	}
	return always(given(True), cases-1) && always(given(False), cases-1)
}
