package convert

import (
	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/shape"
)

var timeFunctions = map[string]builtin{
	"time_now":      {apply: currentTime},
	"time_now_utc":  {apply: currentTime},
	"time_since":    {takes: taking(aText, aText, aText), apply: (*query).since},
	"time_diff":     {takes: taking(aText, aText), apply: between},
	"time_add":      {takes: taking(aText, aText), apply: shifting(advanced)},
	"time_truncate": {takes: taking(aText, aText), apply: shifting(roundedDown)},
	"time_utc":      {takes: taking(aText), apply: inUTC},
	"time_to_cron":  {takes: taking(aText), apply: toCron},
	"time_before":   {takes: taking(aText, aText), apply: inOrder(0, 1)},
	"time_after":    {takes: taking(aText, aText), apply: inOrder(1, 0)},
	"time_between":  {takes: taking(aText, aText, aText), apply: inOrder(1, 0, 2)},
}

func currentTime(*query, []value) value {
	return nonNull(shape.Shape{Type: shape.Timestamp, Moment: true}, c.Call("time.now"))
}

const momentText = `^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?(Z|[-+]\d\d:\d\d)$`

// moment reads a time in RFC 3339.
func moment(v value) value {
	if v.Type == shape.Timestamp {
		return v
	}
	parsed := nonNull(shape.Shape{Type: shape.Timestamp, Moment: v.Moment}, c.Call("timestamp", v.cel))
	parsed.errorFree = c.Or(c.Bool(v.Moment), hasForm(v.cel, momentText))
	return parsed
}

// span reads a duration, which may also be a lone 0.
func span(v value) value {
	if v.Type == shape.Duration {
		return v
	}
	parsed := nonNull(shape.Shape{Type: shape.Duration}, c.Call("duration", v.cel))
	parsed.errorFree = c.Or(c.Equal(v.cel, c.Text("0")), looksLikeDuration(v.cel))
	return parsed
}

func between(_ *query, args []value) value {
	start, end := moment(args[0]), moment(args[1])
	return nonNull(shape.Shape{Type: shape.Duration}, c.Minus(end.cel, start.cel)).failingUnless(c.And(start.errorFree, end.errorFree))
}

// since takes an empty text for the end to mean now.
func (q *query) since(args []value) value {
	const rfc3339 = "2006-01-02T15:04:05Z07:00"
	if layout, isWritten := args[0].text(); !isWritten || layout != "" && layout != rfc3339 {
		return q.unknown("time_since with another layout than that of RFC 3339")
	}
	end := args[2]
	if text, isWritten := end.text(); isWritten && text == "" {
		end = currentTime(q, nil)
	}
	return between(q, []value{args[1], end})
}

func advanced(moment, span *c.Expr) *c.Expr { return c.Arithmetic(moment, "+", span) }

func roundedDown(moment, span *c.Expr) *c.Expr { return c.Call("time.truncate", moment, span) }

func shifting(shift func(moment, span *c.Expr) *c.Expr) func(*query, []value) value {
	return func(_ *query, args []value) value {
		start, length := moment(args[0]), span(args[1])
		return nonNull(start.Shape, shift(start.cel, length.cel)).failingUnless(c.And(start.errorFree, length.errorFree))
	}
}

// wholeSeconds is also in UTC.
func wholeSeconds(moment *c.Expr) *c.Expr { return c.Call("timestamp", c.Call("int", moment)) }

func inUTC(_ *query, args []value) value {
	local := moment(args[0])
	return nonNull(shape.Shape{Type: shape.Timestamp, Moment: true}, wholeSeconds(local.cel)).failingUnless(local.errorFree)
}

func toCron(_ *query, args []value) value {
	at := moment(args[0])
	return nonNull(wildcardFreeText, c.Call("time.toCron", at.cel)).failingUnless(at.errorFree)
}

// inOrder holds if the arguments at some places each come before the next.
func inOrder(places ...int) func(*query, []value) value {
	return func(_ *query, args []value) value {
		holds, errorFree := c.True, c.True
		for i := range len(places) - 1 {
			earlier, later := moment(args[places[i]]), moment(args[places[i+1]])
			holds, errorFree = c.And(holds, c.Compare(earlier.cel, "<", later.cel)), c.And(errorFree, earlier.errorFree, later.errorFree)
		}
		return nonNull(boolShape, holds).failingUnless(errorFree)
	}
}

// withoutTimeTypes makes a text of a moment or a time span, as they are for Kyverno.
func (b builder) withoutTimeTypes(v value) value {
	if v.Type != shape.Timestamp && v.Type != shape.Duration {
		return v
	}
	text := b.spelledTime(v)
	text.present, text.keysFound, text.errorFree = v.present, v.keysFound, v.errorFree
	if v.fallback != nil {
		text.fallback = new(b.withoutTimeTypes(*v.fallback))
	}
	return text
}

func (b builder) spelledTime(v value) value {
	if v.Type == shape.Duration {
		b.differs("The new policy writes a time span in seconds, as 5400s, where Kyverno wrote 1h30m0s.")
		return nonNull(wildcardFreeText, c.Call("string", v.cel))
	}
	if !v.Moment {
		b.differs("The new policy writes a time in UTC, where Kyverno kept its zone.")
	}
	return nonNull(shape.Shape{Type: shape.Text, NoWildcards: true, NeverEmpty: true, Moment: true}, c.Call("string", wholeSeconds(v.cel)))
}
