package convert

import (
	"cmp"
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/shape"
	"github.com/kytop/kytop/kube/words"
)

// messageOf is what a rule says when it fails, on one line. A deny adds the messages of its conditions.
func messageOf(rule oldRule) string {
	message := rule.Validate.Message
	if deny := rule.Validate.Deny; deny != nil {
		message = words.Join("; ", append([]string{message}, deny.Messages...)...)
	}
	return cmp.Or(oneLine(message), "The rule "+rule.Name+" failed.")
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// withMessage gives a validation the rule's message, as an expression if it has variables.
func (b builder) withMessage(v validation, rule oldRule) validation {
	message := messageOf(rule)
	if !variableForm.MatchString(message) {
		v.Message = message
		return v
	}
	// What goes wrong in a message does not change the answer.
	defer func(said []string) { b.differences = said }(b.differences)
	if entries := rule.Validate.Foreach; len(entries) == 1 && entries[0].Foreach == nil && strings.Contains(message, "element") {
		b.elements = []value{b.firstFailing(entries[0])}
		b.context = slices.Concat(b.context, entries[0].Context)
	}
	var parts []*c.Expr
	end := 0
	for _, place := range variableForm.FindAllStringIndex(message, -1) {
		parts = append(parts, c.Text(message[end:place[0]]), b.shown(strings.TrimSpace(message[place[0]+2:place[1]-2])))
		end = place[1]
	}
	parts = append(parts, c.Text(message[end:]))
	whole := c.Plus(slices.DeleteFunc(parts, func(part *c.Expr) bool { return c.Same(part, c.Text("")) })...)
	if text, is := whole.AsText(); is {
		v.Message = text
	} else {
		v.MessageExpression = whole.String()
	}
	return v
}

func (b builder) firstFailing(entry oldForeach) (first value) {
	list := b.elementsOf(entry)
	var failing *c.Expr
	b.within(list, func(name string, item value) {
		failing = c.Filter(list.cel, name, c.Not(b.elementValid(entry, item)))
	})
	return nonNull(list.Item(), b.named("firstFailing", c.Index(failing, c.Number(0))))
}

// shown is a variable's value for a message. It never ends in an error, whose text would replace the whole message.
func (b builder) shown(variable string) *c.Expr {
	// A controller has a name and a namespace, and its template has neither.
	if strings.HasPrefix(variable, "request.object.metadata.name") {
		b.controllers = nil
	}
	trial := b.scratch()
	if trial.readable((&query{builder: trial}).read(variable)); trial.obstacle != "" {
		b.note("The message shows <%s> in place of that variable's value.", variable)
		return c.Text("<" + variable + ">")
	}
	b.remarks = &remarks{}
	v := (&query{builder: b}).read(variable)
	return c.If(v.errorFree, b.readable(v), c.Text(""))
}

func (b builder) readable(v value) *c.Expr {
	switch {
	case v.present == c.False && v.fallback == nil:
		return c.Text("")
	case v.Type == shape.List && v.Item().Type == shape.Text && v.fallback == nil:
		return c.Method(v.orZero(), "join", c.Text(", "))
	case v.Type == shape.List, v.Type == shape.Map:
		return b.unsupported("a list or a map")
	case v.optional != nil && v.fallback == nil:
		return c.Call("string", c.Method(v.optional, "orValue", c.Text("")))
	case v.present == c.True:
		return c.Call("string", v.printedWhole())
	}
	return c.If(v.present, c.Call("string", v.printedWhole()), b.readable(v.fallbackOrNull()))
}
