package expr

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/blang/semver/v4"
	"k8s.io/apimachinery/pkg/api/resource"
)

// orderings has the results of a comparison for which each operator holds.
var orderings = map[string][]int{"GreaterThan": {1}, "GreaterThanOrEquals": {0, 1}, "LessThan": {-1}, "LessThanOrEquals": {-1, 0}}

// Operate applies one of Kyverno's operators. The key's type chooses how, and a value of another type is never an error.
func Operate(operator string, key, value any) (_ bool, err error) {
	defer halted(&err)
	return (&budget{limit: mostWork}).operate(operator, key, value)
}

func (b *budget) operate(operator string, key, value any) (bool, error) {
	if wanted := orderings[operator]; wanted != nil {
		order, comparable := b.compare(key, value)
		return comparable && slices.Contains(wanted, order), nil
	}
	if wanted := orderings[strings.TrimPrefix(operator, "Duration")]; wanted != nil {
		left, leftIsLength := asLength(key)
		right, rightIsLength := asLength(value)
		return leftIsLength && rightIsLength && slices.Contains(wanted, cmp.Compare(left, right)), nil
	}
	switch operator {
	case "Equal", "Equals":
		return b.equals(key, value), nil
	case "NotEqual", "NotEquals":
		return key != nil && !b.equals(key, value), nil
	case "AnyIn", "AllIn", "AnyNotIn", "AllNotIn":
		return membership{budget: b, all: strings.HasPrefix(operator, "All"), negated: strings.HasSuffix(operator, "NotIn")}.holds(key, value), nil
	case "In", "NotIn":
		return b.deprecatedMembership(operator, key, value)
	}
	return false, unknownError{needs: "the operator " + operator + ", which kytop lacks"}
}

func asNumber(value any) (number float64, is bool) {
	switch value := value.(type) {
	case float64:
		return value, true
	case int64:
		return float64(value), true
	case int:
		return float64(value), true
	}
	return 0, false
}

// asLength takes a Go duration, or a number as whole seconds.
func asLength(value any) (length time.Duration, is bool) {
	if seconds, isNumber := asNumber(value); isNumber {
		return time.Duration(seconds) * time.Second, true
	}
	text, _ := value.(string)
	length, err := time.ParseDuration(text)
	return length, err == nil
}

// compareLengths applies if both sides are lengths and one of them is written as one. A lone "0" is not.
func compareLengths(key, value any) (order int, comparable bool) {
	left, leftIsLength := asLength(key)
	right, rightIsLength := asLength(value)
	_, leftIsText := key.(string)
	_, rightIsText := value.(string)
	return cmp.Compare(left, right), leftIsLength && rightIsLength && (leftIsText || rightIsText) && key != "0" && value != "0"
}

func (b *budget) compareQuantities(key, value string) (order int, comparable bool) {
	b.spendOnQuantity(key)
	b.spendOnQuantity(value)
	left, leftErr := resource.ParseQuantity(key)
	right, rightErr := resource.ParseQuantity(value)
	return left.Cmp(right), leftErr == nil && rightErr == nil
}

// unlikeQuantity reports a key that is a quantity or a whole number, and a value that cannot be compared with it as one.
func (b *budget) unlikeQuantity(key, value any) bool {
	if _, comparable := compareLengths(key, value); comparable {
		return false
	}
	switch key := key.(type) {
	case string:
		text, _ := value.(string)
		_, keyIsQuantity := b.compareQuantities(key, "0")
		_, valueIsQuantity := b.compareQuantities("0", text)
		return keyIsQuantity && text != "" && !valueIsQuantity
	case int, int64:
		number, isNumber := value.(float64)
		return isNumber && number != math.Trunc(number)
	}
	return false
}

func (b *budget) equals(key, value any) bool {
	text, valueIsText := value.(string)
	switch key := key.(type) {
	case nil:
		return false
	case string:
		if order, comparable := compareLengths(key, value); comparable {
			return order == 0
		}
		b.spendOnQuantity(key)
		if _, err := resource.ParseQuantity(key); err == nil && valueIsText {
			order, comparable := b.compareQuantities(key, text)
			return comparable && order == 0
		}
		return valueIsText && b.matches(text, key)
	case float64:
		if valueIsText {
			number, err := strconv.ParseFloat(text, 64)
			return err == nil && number == key
		}
	case int, int64:
		if valueIsText {
			number, err := strconv.ParseInt(text, 10, 64)
			return err == nil && b.equals(key, number)
		}
	}
	if left, keyIsNumber := asNumber(key); keyIsNumber {
		right, valueIsNumber := asNumber(value)
		return valueIsNumber && left == right
	}
	return reflect.DeepEqual(key, value)
}

// compare tries a duration, a quantity, a number and a version, in that order.
func (b *budget) compare(key, value any) (order int, comparable bool) {
	if order, comparable := compareLengths(key, value); comparable {
		return order, true
	}
	keyText, keyIsText := key.(string)
	valueText, valueIsText := value.(string)
	if order, comparable := b.compareQuantities(keyText, valueText); comparable {
		return order, true
	}
	if left, is := numberIn(key); is {
		// A text that is a number counts as seconds beside a duration.
		if order, comparable := compareLengths(left, value); comparable {
			return order, true
		}
		right, is := numberIn(value)
		return cmp.Compare(left, right), is && !math.IsNaN(left) && !math.IsNaN(right)
	}
	left, leftErr := semver.Parse(keyText)
	right, rightErr := semver.Parse(valueText)
	return left.Compare(right), keyIsText && valueIsText && leftErr == nil && rightErr == nil
}

func numberIn(value any) (number float64, is bool) {
	if text, isText := value.(string); isText {
		number, err := strconv.ParseFloat(text, 64)
		return number, err == nil
	}
	return asNumber(value)
}
