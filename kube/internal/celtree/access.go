package celtree

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kytop/kytop/kube/internal/match"
)

// reserved leaves out "namespace", which CEL takes after a dot.
var reserved = strings.Fields("true false null in as break const continue else for function if import let loop package return var void while")

// IsIdentifier reports whether a name can follow a dot.
func IsIdentifier(name string) bool {
	for i, r := range name {
		isLetter := r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
		if !isLetter && (i == 0 || r < '0' || r > '9') {
			return false
		}
	}
	return name != "" && !slices.Contains(reserved, name)
}

func selection(target *Expr, name, mark string) *Expr {
	suffix := "." + mark + name
	if !IsIdentifier(name) {
		suffix = "[" + mark + Text(name).flat + "]"
	}
	return build(Expr{form: member, args: []*Expr{target}, flat: target.operand(member, target.flat) + suffix})
}

// Field reads a field or a key, and is an error if that is missing.
func Field(target *Expr, name string) *Expr { return selection(target, name, "") }

// OptionalField is Field as an optional.
func OptionalField(target *Expr, name string) *Expr { return selection(target, name, "?") }

// Has tests for a field or a key.
func Has(target *Expr, name string) *Expr {
	if IsIdentifier(name) {
		return Call("has", Field(target, name))
	}
	return In(Text(name), target)
}

// Index reads an item of a list or a map.
func Index(target, index *Expr) *Expr {
	return build(Expr{form: member, args: []*Expr{target, index}, flat: target.operand(member, target.flat) + "[" + index.flat + "]"})
}

// Call is a global function.
func Call(function string, args ...*Expr) *Expr {
	if len(args) == 1 {
		if folded := foldCall(function, args[0]); folded != nil {
			return folded
		}
	}
	return build(Expr{form: call, text: function, args: args})
}

func foldCall(function string, arg *Expr) *Expr {
	switch {
	case function == "size" && arg.form == macro && arg.text == "map":
		return Call(function, arg.args[0])
	case function == "size" && (arg.form == listLiteral || arg == EmptyMap):
		return Number(float64(len(arg.args)))
	case function == "string" && arg.form == call && arg.text == function:
		return arg
	case function == "string" && (arg.form == numberLiteral || arg.Constant()):
		return Text(arg.flat)
	case arg.form != textLiteral:
		return nil
	case function == "string":
		return arg
	case function == "size":
		return Number(float64(utf8.RuneCountInString(arg.text)))
	case function == "isQuantity" && !match.VastQuantity(arg.text):
		_, err := resource.ParseQuantity(arg.text)
		return Bool(err == nil)
	}
	return nil
}

var textTests = map[string]func(text, other string) bool{
	"startsWith": strings.HasPrefix,
	"endsWith":   strings.HasSuffix,
	"contains":   strings.Contains,
	"matches": func(text, pattern string) bool {
		matched, _ := regexp.MatchString(pattern, text)
		return matched
	},
}

// mostCompared bounds the product of the lengths of two literals, which is what it can cost to match them.
const mostCompared = 1 << 20

// Method is a function of a target.
func Method(target *Expr, function string, args ...*Expr) *Expr {
	if test := textTests[function]; test != nil && target.form == textLiteral && args[0].form == textLiteral {
		if len(target.text)*len(args[0].text) > mostCompared {
			return TooLarge
		}
		return Bool(test(target.text, args[0].text))
	}
	return build(Expr{form: member, text: function, args: append([]*Expr{target}, args...)})
}

// IsType tests a value for one of CEL's types, such as string.
func IsType(value *Expr, name string) *Expr {
	if value.form == textLiteral {
		return Bool(name == "string")
	}
	return Compare(Call("type", value), "==", Name(name))
}

// Plus joins strings or lists.
func Plus(parts ...*Expr) *Expr {
	var joined []*Expr
	for _, part := range parts {
		terms := []*Expr{part}
		if part.form == sum {
			terms = part.args
		}
		if last := len(joined) - 1; last >= 0 && terms[0].form == textLiteral && joined[last].form == textLiteral {
			joined[last], terms = Text(joined[last].text+terms[0].text), terms[1:]
		}
		joined = append(joined, terms...)
	}
	if len(joined) == 1 {
		return joined[0]
	}
	return build(Expr{form: sum, text: "+", args: joined})
}

// Minus subtracts.
func Minus(left, right *Expr) *Expr {
	return build(Expr{form: member, args: []*Expr{left, right}, flat: "(" + left.flat + " - " + right.operand(member, right.flat) + ")"})
}

// IsSize reports whether the expression counts something.
func (e *Expr) IsSize() bool { return e.form == call && e.text == "size" }
