package convert

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	jmespath "github.com/kyverno/go-jmespath"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/internal/shape"
)

var variableForm = regexp.MustCompile(notation.Variable)

func hasVariable(text string) bool {
	return variableForm.MatchString(text) || strings.Contains(text, "$(")
}

// A variable that has been worked out is replaced by one character of Unicode's private use area, which stands for its value.
const (
	firstHole = '\uE000'
	mostHoles = 256
)

func isHole(r rune) bool { return r >= firstHole && r < firstHole+mostHoles }

// query is the reading of one text with variables.
type query struct {
	builder
	holes []value
	// loads are the conditions under which the context entries that it names can be loaded. No part of a query hides their errors.
	loads []*c.Expr
}

// operand reads a key or a value as it stands in a policy. A missing key on the way to a variable is an error.
func (b builder) operand(raw json.RawMessage) value {
	return b.paid(func() value { return b.readOperand(raw) })
}

func (b builder) readOperand(raw json.RawMessage) value {
	var decoded any
	if len(raw) > 0 && json.Unmarshal(raw, &decoded) != nil {
		return b.unknown("a value that is not JSON")
	}
	if text, isText := decoded.(string); isText {
		return b.template(text)
	}
	items, isList := decoded.([]any)
	switch {
	case !hasVariable(string(raw)):
		return constant(decoded)
	case !isList:
		return b.unknown("a variable inside a map")
	}
	list := nonNull(shape.ListOf(wildcardFreeText), nil)
	var texts []*c.Expr
	for _, item := range items {
		text, isText := item.(string)
		if !isText {
			return b.unknown("a list that mixes variables with other values than strings")
		}
		filled := b.asText(b.template(text))
		texts, list.errorFree = append(texts, c.Call("string", filled.cel)), c.And(list.errorFree, filled.errorFree)
		if !filled.NoWildcards {
			list.Shape = shape.ListOf(textShape)
		}
	}
	list.cel = c.List(texts...)
	return list
}

// template mirrors variables.substituteVariablesIfAny. It fills in the variables of a text. One that is the whole text keeps its type.
func (b builder) template(text string) value {
	switch {
	case strings.Contains(text, "$("):
		return b.unknown("the $( ) reference in %s", text)
	case !hasVariable(text):
		return constant(text)
	case strings.Contains(text, `\{{`), strings.ContainsFunc(text, isHole):
		return b.unknown("an escaped variable in %s", text)
	}
	b.inBareQuery = false
	q, errorFree := &query{builder: b}, c.True
	for variableForm.MatchString(text) {
		text = variableForm.ReplaceAllStringFunc(text, func(variable string) string {
			v := q.read(strings.TrimSpace(variable[2 : len(variable)-2]))
			errorFree = c.And(errorFree, v.errorFree, v.keysFound)
			q.holes = append(q.holes, v.assumingKeysFound())
			return string(firstHole + rune(len(q.holes)-1))
		})
		if len(q.holes) > mostHoles {
			return b.unknown("a text with more than %d variables", mostHoles)
		}
	}
	filled := q.holes[len(q.holes)-1]
	if len([]rune(text)) > 1 {
		filled = q.filled(text)
	}
	filled.errorFree, filled.keysFound = errorFree, c.True
	return filled
}

// filled joins a text with the values that its holes stand for.
func (q *query) filled(text string) value {
	if !strings.ContainsFunc(text, isHole) {
		return constant(text)
	}
	// Joining the letters one by one takes the square of their number.
	if !q.affords(len(text) * len(text) / stepEffort) {
		return q.unknown(tooMuchWork)
	}
	joined := nonNull(wildcardFreeText, nil)
	joined.writtenWildcardsOnly = true
	var parts []*c.Expr
	var spelled strings.Builder
	allWritten := true
	for _, r := range text {
		part := constant(string(r))
		if isHole(r) {
			part = q.asText(q.holes[r-firstHole])
			joined.writtenWildcardsOnly = joined.writtenWildcardsOnly && part.NoWildcards
		}
		written, is := part.text()
		spelled.WriteString(written)
		allWritten = allWritten && is
		joined.NoWildcards = joined.NoWildcards && part.NoWildcards
		parts = append(parts, part.cel)
	}
	if allWritten {
		return constant(spelled.String())
	}
	joined.cel = c.Plus(parts...)
	return joined
}

// asText is a value as Kyverno writes it into a text.
func (b builder) asText(v value) value {
	var text value
	switch {
	case v.present == c.False && v.fallback == nil:
		text = constant("null")
	case v.Type == shape.List, v.Type == shape.Map, v.Type == shape.Duration:
		text = b.unknown("a list, a map or a duration inside a text")
	case v.Type == shape.Timestamp:
		text = nonNull(wildcardFreeText, v.printed())
	case v.present == c.True && v.Type == shape.Text:
		text = v
	case v.present == c.True:
		text = nonNull(shape.Shape{Type: shape.Text, NoWildcards: !v.mayBeWild()}, v.printedWhole())
	default:
		otherwise := b.asText(v.fallbackOrNull())
		text = b.asText(v.assumingPresent())
		text.cel, text.NoWildcards, text.written = c.If(v.present, text.cel, otherwise.cel), text.NoWildcards && otherwise.NoWildcards, nil
	}
	text.errorFree = v.errorFree
	return text
}

// read evaluates JMESPath as autogen leaves it. Autogen goes by the text alone, so this does too.
func (q *query) read(text string) value {
	source := text
	if len(q.controllers) > 0 {
		standIns := map[string]string{"request.object": podRoot, "request.oldObject": oldPodRoot}
		text = notation.Moved(text, notation.InJMESPath, notation.PodFields, func(root string) string { return "request." + standIns[root] })
	}
	const longestQuery = 4096
	if len(text) > longestQuery {
		return q.unknown("a JMESPath expression of more than %d bytes", longestQuery)
	}
	tree, err := jmespath.NewParser().Parse(text)
	if err != nil {
		return q.unknown("the JMESPath %s, which cannot be read by itself", strings.Map(showHole, source))
	}
	q.loads = nil
	result := q.evaluate(tree, nil)
	result.errorFree = c.And(append(q.loads, result.errorFree)...)
	return result
}

func showHole(r rune) rune {
	if isHole(r) {
		return '…'
	}
	return r
}

// root reads a path that starts with one of Kyverno's variables.
func (q *query) root(path []string) value {
	var depth int
	_, err := fmt.Sscanf(path[0], "element%d", &depth)
	defined := slices.IndexFunc(q.context, func(entry match.ContextEntry) bool { return entry.Name == path[0] })
	var start value
	rest := path[1:]
	switch name := path[0]; {
	case defined >= 0:
		start = q.contextEntry(defined)
		q.loads = append(q.loads, start.errorFree)
	case name == "request":
		start, rest = q.requestField(rest)
	case name == "target" && q.owner == ofCleaner:
		start = q.resource()
	case name == "element" && len(q.elements) > 0:
		start = q.elements[len(q.elements)-1]
	case err == nil && name == fmt.Sprint("element", depth) && depth >= 0 && depth < len(q.elements):
		start = q.elements[depth]
	case name == "serviceAccountNamespace" && q.owner != ofCleaner:
		start = serviceAccount(0)
	case name == "serviceAccountName" && q.owner != ofCleaner:
		start = serviceAccount(1)
	default:
		return q.unknown("the variable %s", strings.Map(showHole, name))
	}
	for _, name := range rest {
		start = q.field(start, name)
	}
	return start
}

func dotted(first string, rest []string) string {
	return strings.Join(append([]string{first}, rest...), ".")
}
