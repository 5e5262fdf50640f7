package celtree

import (
	"slices"
	"strings"
)

// Arithmetic applies one of +, -, *, / and % to two numbers.
func Arithmetic(left *Expr, operator string, right *Expr) *Expr {
	flat := "(" + left.operand(member, left.flat) + " " + operator + " " + right.operand(member, right.flat) + ")"
	return build(Expr{form: member, args: []*Expr{left, right}, flat: flat})
}

// IsCall reports whether the expression is a call of a global function.
func (e *Expr) IsCall(function string) bool { return e.form == call && e.text == function }

// Calls lists each call of some global functions once. One comes before those among its arguments.
func (e *Expr) Calls(functions ...string) (found []*Expr) {
	var search func(e *Expr)
	search = func(e *Expr) {
		if !slices.ContainsFunc(functions, func(name string) bool { return strings.Contains(e.flat, name) }) {
			return
		}
		if slices.ContainsFunc(functions, e.IsCall) && !slices.ContainsFunc(found, func(other *Expr) bool { return Same(e, other) }) {
			found = append(found, e)
		}
		for _, arg := range e.args {
			search(arg)
		}
	}
	search(e)
	return found
}

// Bind works out a part of an expression at most once, under a name. The part may read no variable of a macro within the expression.
func Bind(name string, part, whole *Expr) *Expr {
	return Call("cel.bind", Name(name), part, whole.replacing(part, Name(name)))
}

func (e *Expr) replacing(part, with *Expr) *Expr {
	if Same(e, part) {
		return with
	}
	if e.Count(part) == 0 {
		return e
	}
	changed := *e
	changed.args, changed.negated, changed.flat = make([]*Expr, len(e.args)), nil, ""
	for i, arg := range e.args {
		changed.args[i] = arg.replacing(part, with)
	}
	// A selection, an index and arithmetic are printed as they are built.
	if e.form == member && e.text == "" {
		changed.flat = strings.ReplaceAll(e.flat, part.flat, with.flat)
	}
	changed.cost = 0
	return build(changed)
}
