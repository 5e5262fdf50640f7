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

func readsElement(message string) bool {
	return slices.ContainsFunc(variableForm.FindAllString(message, -1), func(text string) bool { return strings.Contains(text, "element") })
}

// saying gives a validation a message, which is an expression only if it has to be.
func (v validation) saying(message *c.Expr) validation {
	if text, is := message.AsText(); is {
		v.Message = text
	} else {
		v.MessageExpression = message.String()
	}
	return v
}

// longMessage is the length from which several validations share a message in a variable.
const longMessage = 80

// explained is a requirement's test, and the rule's message with the place of the failure. The rule has so many requirements in all.
func (b builder) explained(q requirement, rule oldRule, count int) (holds, message *c.Expr) {
	if q.message != "" {
		return q.holds, c.Text(q.message)
	}
	holds, place := q.holds, c.Text(q.path)
	var first *value
	name := q.item.Field("name")
	hasName, wantsItem := name.Always || name.Required, q.entries != nil && readsElement(messageOf(rule))
	switch loop, isLoop := holds.AsAll(); {
	case isLoop && (hasName || wantsItem):
		failing := b.named("failing", c.Filter(loop.List, loop.Variable, c.Not(loop.Body)))
		holds, first = c.Equal(c.Call("size", failing), c.Number(0)), new(nonNull(q.item, c.Index(failing, c.Number(0))))
	case wantsItem:
		first = new(b.firstFailing(q.entries[0]))
	}
	switch inItem := strings.TrimSuffix("]."+q.inItem, "."); {
	case first != nil && hasName:
		place = c.Plus(c.Text(q.path+"["), first.field("name").orZero(), c.Text(inItem))
	case q.inItem != "":
		place = c.Text(q.path + "[*" + inItem)
	}
	if wantsItem && q.entries[0].Foreach == nil {
		b.elements, b.context = []value{*first}, slices.Concat(b.context, q.entries[0].Context)
	}
	message = b.message(messageOf(rule))
	if count > 1 && !wantsItem && c.Length(message) > longMessage {
		message = b.declared("message", message)
	}
	fixed, isFixed := place.AsText()
	if q.path == "" || wantsItem || isFixed && count == 1 && strings.Contains(messageOf(rule), fixed) {
		return holds, message
	}
	return holds, c.Plus(message, c.Text(" (at "), place, c.Text(")"))
}

// message fills in the variables of a text.
func (b builder) message(text string) *c.Expr {
	// What goes wrong in a message does not change the answer.
	defer func(said []string) { b.differences = said }(b.differences)
	if strings.Count(text, "{{") > mostHoles {
		return c.Text(text)
	}
	var parts []*c.Expr
	end := 0
	for _, place := range outermostVariables(text) {
		parts = append(parts, c.Text(text[end:place[0]]), b.shown(strings.TrimSpace(text[place[0]+2:place[1]-2])))
		end = place[1]
	}
	parts = slices.DeleteFunc(append(parts, c.Text(text[end:])), func(part *c.Expr) bool { return c.Same(part, c.Text("")) })
	if len(parts) == 0 {
		return c.Text("")
	}
	return c.Plus(parts...)
}

// outermostVariables has the start and the end of each variable of a text that is not inside another.
func outermostVariables(text string) (places [][]int) {
	// Each pass blanks out the innermost ones.
	for found := variableForm.FindAllStringIndex(text, -1); found != nil; found = variableForm.FindAllStringIndex(text, -1) {
		for _, place := range found {
			places = slices.DeleteFunc(places, func(inner []int) bool { return place[0] < inner[0] && inner[1] < place[1] })
		}
		places = append(places, found...)
		text = variableForm.ReplaceAllStringFunc(text, func(variable string) string { return strings.Repeat("_", len(variable)) })
	}
	slices.SortFunc(places, func(a, b []int) int { return a[0] - b[0] })
	return places
}

func (b builder) firstFailing(entry oldForeach) value {
	b.remarks = &remarks{}
	list := b.elementsOf(entry)
	var failing *c.Expr
	b.within(list, func(name string, item value) {
		failing = c.Filter(list.cel, name, c.Not(b.elementValid(entry, item)))
	})
	return nonNull(list.Item(), c.Index(b.named("failing", failing), c.Number(0)))
}

// shown is a variable's value for a message. It never ends in an error, whose text would replace the whole message.
func (b builder) shown(variable string) *c.Expr {
	// A controller has a name and a namespace, and its template has neither.
	if strings.HasPrefix(variable, "request.object.metadata.name") {
		b.controllers = nil
	}
	show := func(b builder) *c.Expr {
		q := &query{builder: b}
		text, errorFree := q.withHoles(variable)
		v := q.read(text)
		return c.If(c.And(errorFree, v.errorFree), b.readable(v), c.Text(""))
	}
	trial := b.scratch()
	if show(trial); trial.obstacle != "" {
		b.note("The message shows <%s> in place of that variable's value.", variable)
		return c.Text("<" + variable + ">")
	}
	b.remarks = &remarks{}
	return show(b)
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
