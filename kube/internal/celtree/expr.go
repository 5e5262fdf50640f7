// Package celtree builds CEL expressions as trees, simplifies them as they are built, and prints them for people to read.
// Text enters a tree only through Text and Field, which quote it.
package celtree

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type form uint8

const (
	atom form = iota
	textLiteral
	numberLiteral
	listLiteral
	// mapLiteral has keys and values by turns. Its text is the name of a type, whose keys are names, or is empty.
	mapLiteral
	// member is a selection, an index or a method. Its first argument is the target.
	member
	call
	// macro has a target and a body. Its text is its name.
	macro
	negation
	sum
	relation
	conjunction
	disjunction
	conditional
	// verbatim is CEL that someone else wrote.
	verbatim
)

// Expr is an expression. It never changes.
type Expr struct {
	form form
	// text is a literal's value, or the name of the function or operator.
	text     string
	variable string
	number   float64
	args     []*Expr
	// flat is the whole expression on one line.
	flat    string
	negated *Expr
	// nesting is how deep && and || lie within each other.
	nesting int
	// bulk and cost are what cost.go knows of long texts in it.
	bulk, cost int
}

// Longest is the size in bytes at which an expression stops growing, and becomes TooLarge.
const Longest = 64 << 10

// The constants. Compare with them by identity.
var (
	True     = Name("true")
	False    = Name("false")
	Null     = Name("null")
	EmptyMap = Name("{}")
	TooLarge = Name("<too large>")
)

func build(e Expr) *Expr {
	if slices.Contains(e.args, TooLarge) {
		return TooLarge
	}
	for _, arg := range e.args {
		e.nesting = max(e.nesting, arg.nesting)
	}
	if e.form == conjunction || e.form == disjunction {
		e.nesting++
	}
	e.weigh()
	if e.flat == "" {
		e.flat = e.print(func(part *Expr) string { return part.flat })
	}
	if len(e.flat) > Longest {
		return TooLarge
	}
	return &e
}

// Name is an identifier that the caller chose. It must not come from a policy.
func Name(identifier string) *Expr { return &Expr{form: atom, flat: identifier} }

// Verbatim is an expression that a policy's author wrote in CEL.
func Verbatim(source string) *Expr {
	return build(Expr{form: verbatim, flat: strings.TrimSpace(source)})
}

// Bool is True or False.
func Bool(value bool) *Expr {
	if value {
		return True
	}
	return False
}

var (
	fitsRaw = regexp.MustCompile(`^[ -&(-~]*$`)
	requote = strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `'`, `\'`)
)

// Text is a string literal. It is the one place where text is quoted.
func Text(text string) *Expr {
	escaped := strconv.QuoteToASCII(text)
	quoted := "'" + requote.Replace(escaped[1:len(escaped)-1]) + "'"
	if strings.Contains(text, `\`) && fitsRaw.MatchString(text) && !strings.HasSuffix(text, `\`) {
		quoted = "r'" + text + "'"
	}
	return build(Expr{form: textLiteral, text: text, flat: quoted})
}

// Number is an int if the value is whole, and otherwise a double.
func Number(value float64) *Expr {
	written := strconv.FormatFloat(value, 'f', -1, 64)
	if _, err := strconv.ParseInt(written, 10, 64); err != nil && !strings.Contains(written, ".") {
		written += ".0"
	}
	return &Expr{form: numberLiteral, number: value, flat: written}
}

// List is a list literal.
func List(items ...*Expr) *Expr { return build(Expr{form: listLiteral, args: items}) }

// Entry is one of a map literal, or a field of a struct.
type Entry struct{ Key, Value *Expr }

// MapOf is a map literal.
func MapOf(entries ...Entry) *Expr { return Struct("", entries...) }

// Struct is a literal of a named type, such as JSONPatch. Its keys are Names.
func Struct(name string, fields ...Entry) *Expr {
	var args []*Expr
	for _, field := range fields {
		args = append(args, field.Key, field.Value)
	}
	return build(Expr{form: mapLiteral, text: name, args: args})
}

// Texts is a list of string literals.
func Texts(texts []string) *Expr {
	items := make([]*Expr, len(texts))
	for i, text := range texts {
		items[i] = Text(text)
	}
	return List(items...)
}

// Length is the size of some expressions in print. One that is TooLarge counts as the most, since that much was built.
func Length(all ...*Expr) (sum int) {
	for _, e := range all {
		if e == TooLarge {
			sum += Longest
		} else if e != nil {
			sum += len(e.flat)
		}
	}
	return sum
}

// Same reports whether two expressions are written alike.
func Same(a, b *Expr) bool { return a.flat == b.flat }

// Constant reports whether the expression is True or False.
func (e *Expr) Constant() bool { return e == True || e == False }

// Literal reports whether the expression is a string, a number or a truth value.
func (e *Expr) Literal() bool {
	return e.form == textLiteral || e.form == numberLiteral || e.Constant()
}

// AsText is the value of a string literal.
func (e *Expr) AsText() (text string, is bool) { return e.text, e.form == textLiteral }

// Boolean reports whether the compiler knows the expression for a bool.
func (e *Expr) Boolean() bool {
	switch e.form {
	case negation, relation, conjunction, disjunction:
		return true
	case conditional:
		return e.args[1].Boolean() && e.args[2].Boolean()
	case member, call, macro:
		return textTests[e.text] != nil || slices.Contains([]string{"has", "hasValue", "all", "exists"}, e.text)
	}
	return e.Constant()
}

// Count is how often another expression occurs in this one.
func (e *Expr) Count(part *Expr) int {
	if Same(e, part) {
		return 1
	}
	count := 0
	if strings.Contains(e.flat, part.flat) {
		for _, arg := range e.args {
			count += arg.Count(part)
		}
	}
	return count
}

// Conjuncts lists the conditions that must all hold.
func (e *Expr) Conjuncts() []*Expr {
	switch {
	case e == True:
		return nil
	case e.form == conjunction:
		return e.args
	}
	return []*Expr{e}
}
