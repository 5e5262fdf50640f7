package celtree

import (
	"slices"
	"strings"
)

// FailsWithout reports whether an expression ends in an error wherever a test for a field is false, because it reads that field.
func FailsWithout(e, test *Expr) bool {
	switch {
	case test.form == call && test.text == "has":
		return e.reads(test.args[0].flat)
	case test.form == member && test.text == "hasValue":
		return e.reads(plainPath(test.args[0]))
	case test.is("in"):
		return e.reads(Index(test.args[1], test.args[0]).flat)
	}
	return false
}

// plainPath is a chain of selections without its optional marks.
func plainPath(e *Expr) string {
	if e.form != member || e.text != "" {
		return e.flat
	}
	selected := strings.TrimPrefix(e.flat, e.args[0].flat)
	if len(selected) > 1 && selected[1] == '?' {
		selected = selected[:1] + selected[2:]
	}
	return plainPath(e.args[0]) + selected
}

// reads looks only at the parts that are always evaluated, and whose errors nothing hides.
func (e *Expr) reads(path string) bool {
	switch {
	case e.flat == path:
		return true
	case e.form == conjunction, e.form == disjunction, e.form == call && e.text == "has":
		return false
	case e.form == conditional, e.form == macro:
		return e.args[0].reads(path)
	}
	return slices.ContainsFunc(e.args, func(arg *Expr) bool { return arg.reads(path) })
}
