package convert

import (
	"slices"

	"github.com/kytop/kytop/kube/internal/shape"
)

// Kyverno's JMESPath knows only floats. The object starts out with those, but context.AddResource puts it back with integers:
// after each rule that has run, and for the old object of an update. A cleanup policy's target has integers from the start.

// mindIntegers is for two values that are compared as they are, so that an integer equals no float.
func (b builder) mindIntegers(one, other value) {
	if !one.mayHoldNumbers() || !other.mayHoldNumbers() || !one.fromRequest() && !other.fromRequest() {
		return
	}
	const bug = "Kyverno's JMESPath fails to compare the object's numbers %s, so a filter on a number matches nothing there. " +
		"The new policy compares them, as the rule means."
	switch {
	case b.owner == ofCleaner:
		b.unsupported("a comparison of numbers inside a cleanup policy's JMESPath")
	case b.afterEarlierRule:
		b.differs(bug, "once an earlier rule of the policy has run")
	case b.asOld:
		b.differs(bug, "when it asks whether an updated object failed already")
	}
}

// mindIntegers is for two values inside a query.
func (q *query) mindIntegers(one, other value) {
	if one.isGoInt || other.isGoInt {
		q.differs("Kyverno's JMESPath takes neither elementIndex nor the result of compare for a number. The new policy does, as the rule means.")
	}
	if !q.onAnswer {
		q.builder.mindIntegers(one, other)
	}
}

// fromRequest leaves out what JMESPath has worked out itself.
func (v value) fromRequest() bool {
	return v.written == nil && !v.cel.IsSize() && !v.Fractional && (v.members == nil || slices.ContainsFunc(v.members, value.fromRequest))
}

func (v value) mayHoldNumbers() bool {
	if v.fallback != nil && v.fallback.mayHoldNumbers() && v.fallback.fromRequest() {
		return true
	}
	if v.written != nil {
		return holdsNumber(v.written.json)
	}
	if v.Type == shape.List || v.Type == shape.Map {
		return !slices.Contains([]shape.Type{shape.Text, shape.Bool, shape.Quantity}, v.Item().Type)
	}
	// The API server sends each quantity as a string.
	return v.mayBe(shape.Number) && v.Type != shape.Quantity
}

func holdsNumber(json any) bool {
	switch json := json.(type) {
	case float64:
		return true
	case []any:
		return slices.ContainsFunc(json, holdsNumber)
	}
	return false
}
