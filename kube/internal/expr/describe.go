package expr

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"github.com/kytop/kytop/kube/words"
)

// Describe says in words what a CEL condition selects. It reports false for one that it cannot put whole into words.
func Describe(expression string) (sentence string, whole bool) {
	parsed, issues := celEnvironment().Parse(expression)
	if issues.Err() != nil {
		return "", false
	}
	sentence, whole = describe(parsed.NativeRep().Expr(), "")
	return sentence, whole && sentence != ""
}

// joiners are the operators that join two conditions, and relations those that relate a field to literals.
var (
	joiners   = map[string]string{operators.LogicalAnd: " and ", operators.LogicalOr: " or "}
	relations = map[string]string{
		operators.Equals: "is", operators.NotEquals: "is not", operators.In: "is one of",
		"startsWith": "starts with", "endsWith": "ends with", "contains": "contains", "matches": "matches",
	}
)

// describe gives no words for a guard such as has(object.metadata), which only keeps the rest from failing.
func describe(node ast.Expr, parent string) (sentence string, whole bool) {
	if node.Kind() == ast.SelectKind && node.AsSelect().IsTestOnly() {
		return describePresence(fieldPath(node), parent)
	}
	if node.Kind() != ast.CallKind {
		return "", false
	}
	call := node.AsCall()
	name, operands := call.FunctionName(), call.Args()
	if call.IsMemberFunction() {
		operands = append([]ast.Expr{call.Target()}, operands...)
	}
	switch {
	case len(operands) != 2:
		return "", false
	case joiners[name] != "":
		left, leftWhole := describe(operands[0], name)
		right, rightWhole := describe(operands[1], name)
		sentence = words.Join(joiners[name], left, right)
		if parent != "" && parent != name {
			sentence = "(" + sentence + ")"
		}
		return sentence, leftWhole && rightWhole
	case name == operators.NotEquals && slices.Equal(fieldPath(operands[0]), []string{"object"}):
		return "", parent == operators.LogicalAnd
	case name == operators.In && operands[0].Kind() == ast.LiteralKind:
		return describePresence(append(fieldPath(operands[1]), literals(operands[0])), parent)
	}
	field, value := fieldName(fieldPath(operands[0])), literals(operands[1])
	return field + " " + relations[name] + " " + value, field != "" && relations[name] != "" && value != ""
}

func describePresence(path []string, parent string) (sentence string, whole bool) {
	if len(path) == 4 && (path[2] == "labels" || path[2] == "annotations") {
		return fieldName(path) + " is set", path[0] == "object"
	}
	return "", parent == operators.LogicalAnd && (len(path) > 1 && path[1] == "metadata" || slices.Contains(path, "request"))
}

// fieldPath reads a chain of fields in any of CEL's spellings. It is nil for anything else.
func fieldPath(node ast.Expr) []string {
	switch node.Kind() {
	case ast.IdentKind:
		return []string{node.AsIdent()}
	case ast.SelectKind:
		return append(fieldPath(node.AsSelect().Operand()), node.AsSelect().FieldName())
	case ast.CallKind:
		switch call := node.AsCall(); call.FunctionName() {
		case operators.Index, operators.OptIndex, operators.OptSelect:
			return append(fieldPath(call.Args()[0]), literals(call.Args()[1]))
		case orValueFunction:
			if call.Args()[1].Kind() == ast.LiteralKind && literals(call.Args()[1]) == `""` {
				return fieldPath(call.Args()[0])
			}
		}
	default:
	}
	return nil
}

var fieldNames = map[string]string{
	"object.metadata.name": "the name", "request.name": "the name",
	"object.metadata.namespace": "the namespace", "request.namespace": "the namespace",
	"object.kind": "the kind", "request.kind.kind": "the kind",
	"request.operation": "the operation", "request.userInfo.username": "the user",
}

func fieldName(path []string) string {
	dotted := strings.Join(path, ".")
	if label, is := strings.CutPrefix(dotted, "object.metadata.labels."); is {
		return "the label " + label
	}
	if annotation, is := strings.CutPrefix(dotted, "object.metadata.annotations."); is {
		return "the annotation " + annotation
	}
	if field, is := strings.CutPrefix(dotted, "object.spec."); is {
		return "spec." + field
	}
	return fieldNames[dotted]
}

// literals spells out a literal or a list of them. It is empty for anything else.
func literals(node ast.Expr) string {
	switch node.Kind() {
	case ast.LiteralKind:
		return cmp.Or(fmt.Sprint(node.AsLiteral().Value()), `""`)
	case ast.ListKind:
		var items []string
		for _, item := range node.AsList().Elements() {
			items = append(items, literals(item))
		}
		if !slices.Contains(items, "") {
			return strings.Join(items, ", ")
		}
	default:
	}
	return ""
}
