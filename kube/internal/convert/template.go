package convert

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/internal/shape"
	"github.com/kytop/kytop/kube/plan"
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
	// loaded are the indexes of those entries.
	loaded []int
	// onAnswer marks JMESPath on the answer to a call, whose numbers are all floats.
	onAnswer bool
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
		return b.substituted(text)
	}
	items, isList := decoded.([]any)
	switch {
	case !hasVariable(string(raw)):
		return constant(decoded)
	case !isList || !lists.All(items, is[string]):
		return b.composed(decoded)
	}
	list := nonNull(shape.ListOf(wildcardFreeText), nil)
	var texts []*c.Expr
	for _, item := range items {
		filled := b.asText(b.template(item.(string)))
		texts, list.errorFree = append(texts, c.Call("string", filled.cel)), c.And(list.errorFree, filled.errorFree)
		if !filled.NoWildcards {
			list.Shape = shape.ListOf(textShape)
		}
	}
	list.cel = c.List(texts...)
	return list
}

func is[T any](json any) bool {
	_, has := json.(T)
	return has
}

// composed is a map or a list with variables in it.
func (b builder) composed(json any) value {
	object, isMap := json.(map[string]any)
	if !isMap || slices.ContainsFunc(sortedKeys(object), hasVariable) {
		whole := b.document(json)
		if whole.cel = loose(whole.cel); isMap {
			whole.Shape = shape.MapOf(shape.Shape{Built: true})
		} else {
			whole.Shape = shape.ListOf(shape.Shape{Built: true})
		}
		whole.Built = true
		return whole
	}
	fields, errorFree := map[string]value{}, c.True
	for _, key := range sortedKeys(object) {
		field := b.withoutTimeTypes(b.operand(plan.Value(object[key])))
		fields[key], errorFree = field.assumingNoError(), c.And(errorFree, field.errorFree)
	}
	return recordOf(fields).failingUnless(errorFree)
}

// template mirrors variables.substituteVariablesIfAny. It fills in the variables of a text. One that is the whole text keeps its type.
func (b builder) template(text string) value { return b.withoutTimeTypes(b.substituted(text)) }

// substituted leaves a time span as it is, for an operator to compare.
func (b builder) substituted(text string) value {
	if !hasVariable(text) {
		return constant(text)
	}
	q := &query{builder: b}
	text, errorFree := q.withHoles(text)
	var filled value
	if runes := []rune(text); len(runes) == 1 && isHole(runes[0]) {
		filled = q.holes[runes[0]-firstHole]
	} else {
		filled = q.filled(text)
	}
	if filled.Type == shape.Timestamp {
		filled = b.withoutTimeTypes(filled)
	}
	b.mindWhole(filled)
	filled.errorFree, filled.keysFound = errorFree, c.True
	return filled
}

var (
	referenceForm        = regexp.MustCompile(`(^|[^\\])\$\(.[^ ]*\)`)
	escapedReferenceForm = regexp.MustCompile(`\\(\$\(.[^ )]*\))`)
)

// escapedBraces stands for the start of an escaped variable while the others are read.
const escapedBraces = string(firstHole + mostHoles)

// withHoles works out the variables of a text, from the inside out. It also gives the condition under which that is no error.
func (q *query) withHoles(text string) (holed string, errorFree *c.Expr) {
	switch {
	case referenceForm.MatchString(text):
		return "", q.unsupported("the $( ) reference in %s", text)
	case strings.Contains(text, `\{{{`), strings.Contains(text, escapedBraces), strings.ContainsFunc(text, isHole):
		return "", q.unsupported("the text %+q, in which it cannot tell the variables apart", text)
	}
	defer func(was bool) { q.inBareQuery = was }(q.inBareQuery)
	q.inBareQuery, errorFree = false, c.True
	text = strings.ReplaceAll(escapedReferenceForm.ReplaceAllString(text, "$1"), `\{{`, escapedBraces)
	for isShallow := false; !isShallow && variableForm.MatchString(text); {
		text = variableForm.ReplaceAllStringFunc(text, func(variable string) string {
			if len(q.holes) == mostHoles || strings.Contains(variable, escapedBraces) {
				q.unsupported("a text with more than %d variables, or with an escaped one inside another", mostHoles)
				return ""
			}
			variable, isShallow = strings.CutPrefix(strings.TrimSpace(variable[2:len(variable)-2]), "-")
			v := q.read(strings.TrimSpace(variable))
			if written, _ := v.text(); variableForm.MatchString(written) && !isShallow && variableForm.FindString(text) != text {
				q.unsupported("a variable whose value has another variable in it")
			}
			errorFree = c.And(errorFree, v.errorFree, v.keysFound)
			q.holes = append(q.holes, v.assumingKeysFound())
			return string(firstHole + rune(len(q.holes)-1))
		})
	}
	return strings.ReplaceAll(text, escapedBraces, "{{"), errorFree
}
