package celtree

import (
	"regexp"
	"strings"
)

// Dyn hides a value's type from the compiler.
func Dyn(value *Expr) *Expr {
	if value.form == call && value.text == "dyn" {
		return value
	}
	return Call("dyn", value)
}

// LiteralType is the type that the compiler gives an expression, if its form alone tells. Otherwise it is empty.
func (e *Expr) LiteralType() string {
	switch {
	case e.Constant():
		return "bool"
	case e.form == textLiteral, e.form == call && e.text == "string":
		return "string"
	case e.form == call && e.text == "dyn":
		return "dyn"
	case e.form == numberLiteral && strings.Contains(e.flat, "."):
		return "double"
	case e.form == numberLiteral:
		return "int"
	case e.form == sum && (e.args[0].form == textLiteral || e.args[len(e.args)-1].form == textLiteral):
		return "string"
	case e.form == listLiteral && len(e.args) > 0 && e.args[0].LiteralType() != "":
		return "list " + e.args[0].LiteralType()
	case e.form == mapLiteral && e.text == "" && len(e.args) > 0 && e.args[0].form == textLiteral && e.args[1].LiteralType() != "":
		return "map " + e.args[1].LiteralType()
	}
	return ""
}

// token finds a string as Text writes it, a selected field, or a name.
var token = regexp.MustCompile(`\br'[^']*'|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\.\??\w+|\w+`)

// Renamed replaces names in a printed expression, and leaves its strings and fields as they are.
func Renamed(printed string, names map[string]string) string {
	if len(names) == 0 {
		return printed
	}
	return token.ReplaceAllStringFunc(printed, func(word string) string {
		if other, is := names[word]; is {
			return other
		}
		return word
	})
}

// Mentions reports whether a printed expression has a name.
func Mentions(printed, name string) bool {
	return Renamed(printed, map[string]string{name: ""}) != printed
}

// FirstOr is the first item of a list, or a stand-in if that is empty.
func FirstOr(list, otherwise *Expr) *Expr {
	if list.empty() {
		return otherwise
	}
	return Method(Index(list, Name("?0")), "orValue", otherwise)
}

// IsConditional reports whether the expression is a choice, or CEL that someone else wrote and that may be one.
func (e *Expr) IsConditional() bool { return e.form >= conditional }
