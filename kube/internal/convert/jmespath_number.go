package convert

import (
	"math"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/shape"
)

var numberFunctions = map[string]builtin{
	"add":      {takes: taking(textOrNumber, textOrNumber), apply: arithmetic("+")},
	"subtract": {takes: taking(textOrNumber, textOrNumber), apply: arithmetic("-")},
	"multiply": {takes: taking(textOrNumber, textOrNumber), apply: arithmetic("*")},
	"divide":   {takes: taking(textOrNumber, textOrNumber), apply: arithmetic("/")},
	"modulo":   {takes: taking(textOrNumber, textOrNumber), apply: (*query).modulo},
	"round":    {takes: taking(aNumber, aNumber), apply: (*query).round},
	"abs":      {takes: taking(aNumber), apply: ofDouble("math.abs")},
	"ceil":     {takes: taking(aNumber), apply: ofDouble("math.ceil")},
	"floor":    {takes: taking(aNumber), apply: ofDouble("math.floor")},
	"sum":      {takes: taking(aList), apply: (*query).sum},
	"max":      {takes: taking(aList), apply: extreme("max")},
	"min":      {takes: taking(aList), apply: extreme("min")},
}

// fraction hides that a number is a double, which the compiler would not compare with an int.
func fraction(double *c.Expr) value {
	return nonNull(shape.Shape{Type: shape.Number, Fractional: true}, loose(double))
}

func toNumber(v value) value {
	switch {
	case v.Type == shape.Number:
		return v
	case !v.mayBe(textOrNumber...):
		return null()
	}
	if text, isWritten := v.text(); isWritten {
		if number, isNumber := numberIn(text); isNumber {
			return constant(number)
		}
		return null()
	}
	number := fraction(c.Call("double", v.cel))
	number.present = c.Or(v.hasType(shape.Number), c.And(v.hasType(shape.Text), looksLikeNumber(v.cel)))
	return number
}

// amount is an operand of Kyverno's arithmetic, which is a number, a quantity or a duration.
type amount struct {
	double, fits *c.Expr
	isQuantity   bool
}

func (q *query) amountOf(v value) amount {
	if v.holdsVastQuantity() {
		q.unsupported(vastQuantity)
	}
	if v.Type == shape.Text || v.Type == shape.Quantity {
		if text, _ := v.text(); v.Type == shape.Text && !isQuantity(text) {
			q.differsInErrors("Its arithmetic takes a text for a quantity. Kyverno also takes a duration such as 1h, on which the new policy fails.")
		}
		double := c.Method(c.Call("quantity", v.printed()), "asApproximateFloat")
		return amount{double: double, fits: c.Call("isQuantity", v.printed()), isQuantity: true}
	}
	if v.Type != shape.Number {
		q.differsInErrors("Its arithmetic takes a value of unknown type for a number. " +
			"Kyverno also takes a quantity or a duration, on which the new policy fails.")
	}
	return amount{double: c.Call("double", v.cel), fits: v.hasType(shape.Number)}
}

func (q *query) asQuantity(double *c.Expr) value {
	q.differs("It works out a quantity. The new policy does so in floating point, and writes the result as a plain number without a unit.")
	return nonNull(wildcardFreeText, c.Call("string", double))
}

func isInt(v value) bool { return v.Type == shape.Number && !v.Fractional }

// arithmetic mirrors the operands of engine/jmespath, which refuse to add a number to a quantity, for one.
func arithmetic(operator string) func(*query, []value) value {
	return func(q *query, args []value) value {
		left, right := q.amountOf(args[0]), q.amountOf(args[1])
		double, fits := c.Arithmetic(left.double, operator, right.double), c.And(left.fits, right.fits)
		if operator == "/" && args[1].Type == shape.Number {
			fits = c.And(fits, c.Not(sameValue(args[1], constant(0.0))))
		} else if operator == "/" {
			fits = c.And(fits, c.Compare(right.double, "!=", c.Name("0.0")))
		}
		alike := left.isQuantity == right.isQuantity
		switch {
		case isInt(args[0]) && isInt(args[1]) && operator != "/":
			return nonNull(numberShape, c.Arithmetic(args[0].cel, operator, args[1].cel))
		case alike && (!left.isQuantity || operator == "/"):
			return fraction(double).failingUnless(fits)
		case alike && operator != "*", !alike && operator == "*", left.isQuantity && operator == "/":
			return q.asQuantity(double).failingUnless(fits)
		}
		return failure()
	}
}

func (q *query) modulo(args []value) value {
	if args[0].Type != shape.Number || args[1].Type != shape.Number {
		return q.unknown("modulo of something other than numbers")
	}
	fits := c.Compare(asInt(args[1]), "!=", c.Number(0))
	for _, each := range args {
		fits = c.And(fits, c.Or(c.Bool(isInt(each)), c.Equal(loose(asInt(each)), each.cel)))
	}
	return nonNull(numberShape, c.Arithmetic(asInt(args[0]), "%", asInt(args[1]))).failingUnless(fits)
}

func (q *query) round(args []value) value {
	const mostPlaces = 15
	if args[1].written == nil || args[1].Fractional {
		return q.unknown("round to a number of places that is not written out")
	}
	places := args[1].written.json.(float64)
	if places < 0 || places > mostPlaces {
		return q.unknown("round to %v places", places)
	}
	shift := c.Call("double", c.Number(math.Pow(10, places)))
	return fraction(c.Arithmetic(c.Call("math.round", c.Arithmetic(c.Call("double", args[0].cel), "*", shift)), "/", shift))
}

func ofDouble(function string) func(*query, []value) value {
	return func(_ *query, args []value) value {
		return fraction(c.Call(function, c.Call("double", args[0].cel)))
	}
}

func (q *query) sum(args []value) (result value) {
	list := args[0]
	q.mindIntegers(list, list)
	q.within(list, func(name string, item value) {
		each := q.amountOf(item)
		total := c.Method(c.Map(list.cel, name, each.double), "sum")
		switch {
		case isInt(item):
			result = nonNull(numberShape, c.Method(list.cel, "sum"))
		case each.isQuantity:
			result = q.asQuantity(total)
		default:
			result = fraction(total)
		}
		result = result.failingUnless(c.And(c.Compare(c.Call("size", list.cel), ">", c.Number(0)), c.All(list.cel, name, each.fits)))
	})
	return result
}

// extreme is null for an empty list. Its items are all numbers or all texts.
func extreme(method string) func(*query, []value) value {
	return func(q *query, args []value) value {
		list := args[0]
		q.mindIntegers(list, list)
		allOf := func(wanted shape.Type) *c.Expr {
			return q.all(list, func(item value) *c.Expr { return item.hasType(wanted) })
		}
		result := nonNull(list.Item(), loose(c.Method(loose(list.cel), method)))
		result.present = c.Compare(c.Call("size", list.cel), ">", c.Number(0))
		return result.failingUnless(c.Or(allOf(shape.Number), allOf(shape.Text)))
	}
}
