// Package notation reads the small forms in which policies are written, for the code that evaluates them and the code that converts them.
package notation

import (
	"regexp"
	"slices"

	jmespath "github.com/kyverno/go-jmespath"
)

// Variable is the regular expression for a {{ }} that holds no other. It may hold one level of plain braces.
const Variable = `\{\{(?:\{[^{}]*\}|[^{}])*\}\}`

// Range is a range such as 10-100 or 1Gi-4Gi, which includes both ends.
type Range struct {
	Low, High string
	// Outside is for the form 10!-100, which stands for everything else.
	Outside bool
}

const rangeEnd = `([-+]?\d+(?:\.\d+)?[A-Za-z]*)`

var rangeForm = regexp.MustCompile(`^` + rangeEnd + `(!?)-` + rangeEnd + `$`)

// ParseRange reads a text that is a range and nothing else.
func ParseRange(text string) (parsed Range, is bool) {
	parts := rangeForm.FindStringSubmatch(text)
	if parts == nil {
		return Range{}, false
	}
	return Range{Low: parts[1], High: parts[3], Outside: parts[2] != ""}, true
}

// PlainPath reads JMESPath that only follows fields, such as request.object.kind. The path of @ is empty.
func PlainPath(node jmespath.ASTNode) (path []string, plain bool) {
	switch node.NodeType {
	case jmespath.ASTCurrentNode, jmespath.ASTIdentity:
		return nil, true
	case jmespath.ASTField:
		return []string{node.Value.(string)}, true
	case jmespath.ASTSubexpression:
		left, plainLeft := PlainPath(node.Children[0])
		right, plainRight := PlainPath(node.Children[1])
		return slices.Concat(left, right), plainLeft && plainRight
	default:
		return nil, false
	}
}
