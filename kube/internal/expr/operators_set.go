package expr

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/notation"
)

// membership is one of AnyIn, AllIn, AnyNotIn and AllNotIn. Items compare as text.
type membership struct {
	*budget
	all, negated bool
}

func (m membership) holds(key, value any) bool {
	switch key := key.(type) {
	case nil, map[string]any:
		return false
	case []any:
		return m.holdsForList(printed(key), value)
	}
	found, valid := m.contains(value, fmt.Sprint(key))
	return valid && found != m.negated
}

func printed(items []any) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return texts
}

// among takes wildcards on either side.
func (b *budget) among(items []string, key string) bool {
	return slices.ContainsFunc(items, func(item string) bool { return b.matches(item, key) || b.matches(key, item) })
}

// contains looks for one key in a list, or in a text that is a pattern, a range or a list in JSON.
func (b *budget) contains(value any, key string) (found, valid bool) {
	switch value := value.(type) {
	case []any:
		return b.among(printed(value), key), true
	case string:
		if b.matches(value, key) {
			return true, true
		}
		if bounds, is := b.parseRange(value); is {
			return bounds.holds(key), true
		}
		items, valid := listIn(value)
		return slices.Contains(items, key), valid
	}
	return false, false
}

// listIn reads a text as a list in JSON. Other JSON is not valid, and what is no JSON is one item.
func listIn(text string) (items []string, valid bool) {
	if !json.Valid([]byte(text)) {
		return []string{text}, true
	}
	err := json.Unmarshal([]byte(text), &items)
	return items, err == nil
}

func (m membership) holdsForList(keys []string, value any) bool {
	var items []string
	switch value := value.(type) {
	case nil, map[string]any:
		return false
	case []any:
		items = printed(value)
	case string:
		if slices.Equal(keys, []string{value}) {
			return !m.negated
		}
		if bounds, is := m.parseRange(value); is {
			return m.holdsForRange(keys, bounds)
		}
		var valid bool
		if items, valid = listIn(value); !valid {
			return false
		}
	default:
		if m.all {
			return false
		}
		items = []string{fmt.Sprint(value)}
	}
	return m.quantify(keys, func(key string) bool { return m.among(items, key) != m.negated })
}

func (m membership) quantify(keys []string, holds func(string) bool) bool {
	if m.all {
		return lists.All(keys, holds)
	}
	return slices.ContainsFunc(keys, holds)
}

func (m membership) holdsForRange(keys []string, bounds valueRange) bool {
	// AnyNotIn alone wants a key that is known to lie outside, so one that cannot be compared does not count.
	if m.negated && !m.all {
		return slices.ContainsFunc(keys, bounds.excludes)
	}
	return m.quantify(keys, func(key string) bool { return bounds.holds(key) != m.negated })
}

// valueRange is a range such as 10-100 or 1Gi-4Gi, with both its ends.
type valueRange struct {
	*budget
	low, high string
}

func (b *budget) parseRange(text string) (bounds valueRange, is bool) {
	ends, is := notation.ParseRange(text)
	if !is || ends.Outside {
		return valueRange{}, false
	}
	return valueRange{budget: b, low: ends.Low, high: ends.High}, true
}

func (r valueRange) holds(key string) bool {
	low, hasLow := r.compareToBound(key, r.low)
	high, hasHigh := r.compareToBound(key, r.high)
	return hasLow && hasHigh && low >= 0 && high <= 0
}

func (r valueRange) excludes(key string) bool {
	low, hasLow := r.compareToBound(key, r.low)
	high, hasHigh := r.compareToBound(key, r.high)
	return hasLow && low < 0 || hasHigh && high > 0
}

func (b *budget) compareToBound(key, bound string) (order int, comparable bool) {
	left, leftIsLength := asLength(key)
	right, rightIsLength := asLength(bound)
	if leftIsLength && rightIsLength {
		return cmp.Compare(left, right), true
	}
	return b.compareQuantities(key, bound)
}

// deprecatedMembership knows In and NotIn where they agree with their successors: for one text in a list.
func (b *budget) deprecatedMembership(operator string, key, value any) (bool, error) {
	text, keyIsText := key.(string)
	items, valueIsList := value.([]any)
	if !keyIsText || !valueIsList {
		return false, unknownError{needs: "the deprecated operator " + operator + " on these types, which kytop lacks"}
	}
	return b.among(printed(items), text) == (operator == "In"), nil
}
