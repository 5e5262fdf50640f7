package convert

import (
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/shape"
)

// outcome is what a part of a pattern makes of a value: it passes, skips or fails.
type outcome struct {
	// ok holds unless it fails. The other two say nothing of a value that fails.
	ok, skips *c.Expr
	// stops holds for a skip that comes straight from an anchor. That ends the matching of its map, and a skip from deeper down does not.
	stops *c.Expr
}

func decided(ok *c.Expr) outcome { return outcome{ok: ok, skips: c.False, stops: c.False} }

func (o outcome) passes() *c.Expr { return c.And(o.ok, c.Not(o.skips)) }

// anyPattern holds unless no pattern passes and one fails.
func (b builder) anyPattern(patterns []any, v value) *c.Expr {
	var passes, oks []*c.Expr
	maySkip := true
	for _, pattern := range patterns {
		result := b.pattern(pattern, v, c.False)
		passes, oks = append(passes, b.onAllContainers(result.passes())), append(oks, b.onAllContainers(result.ok))
		maySkip = maySkip && result.skips != c.False
	}
	return c.Or(c.Or(passes...), c.And(c.Bool(maySkip), c.And(oks...)))
}

// pattern mirrors validate.validateResourceElement. A value that is absent does not skip, and is ok as the caller says.
func (b builder) pattern(pattern any, v value, absent *c.Expr) outcome {
	if b.affords(0) {
		if result := b.patternOn(pattern, v, absent); b.affords(c.Length(result.ok, result.skips, result.stops)) {
			return result
		}
	}
	return decided(c.False)
}

func (b builder) patternOn(pattern any, v value, absent *c.Expr) outcome {
	var present func(value) outcome
	switch pattern := pattern.(type) {
	case map[string]any:
		present = func(v value) outcome {
			return ofType(v, shape.Map, func(v value) outcome { return b.mapPattern(pattern, v) })
		}
	case []any:
		present = func(v value) outcome {
			return ofType(v, shape.List, func(v value) outcome { return b.listPattern(pattern, v) })
		}
	default:
		return decided(b.scalarPattern(pattern, v, absent))
	}
	switch v.present {
	case c.False:
		return decided(absent)
	case c.True:
		return present(v)
	}
	// Optional chaining stands in for a guard wherever it gives the same answer.
	nothing := null()
	nothing.name = v.name
	chained, guarded := present(nothing), v.assumingPresent()
	if chained.ok == absent && v.optional != nil {
		guarded = v
	}
	result := present(guarded)
	if guarded.present == c.True {
		result.ok = c.If(v.present, result.ok, absent)
	}
	if absent == c.True && (guarded.present == c.True || chained.skips != c.False) {
		result.skips, result.stops = c.And(v.present, result.skips), c.And(v.present, result.stops)
	}
	return result
}

// ofType fails a value that has another type than its pattern.
func ofType(v value, wanted shape.Type, match func(value) outcome) outcome {
	fits := c.Or(c.Bool(v.present == c.False), v.hasType(wanted))
	if fits == c.False {
		return decided(c.False)
	}
	result := match(v.assumingType(wanted))
	return outcome{ok: c.And(fits, result.ok), skips: c.And(fits, result.skips), stops: c.And(fits, result.stops)}
}

// mapPattern mirrors validate.validateMap, which takes the anchors first and then the rest.
func (b builder) mapPattern(pattern map[string]any, v value) outcome {
	var anchors, rest []outcome
	for _, key := range sortedKeys(pattern) {
		switch kind, _ := parseKey(key); {
		case kind != unanchored && kind != global:
			anchors = append(anchors, b.keyPattern(key, pattern[key], v))
		case kind == global, hasAnchor(pattern[key], conditional, global, equality, negation, existence):
			rest = slices.Insert(rest, 0, b.keyPattern(key, pattern[key], v))
		default:
			rest = append(rest, b.keyPattern(key, pattern[key], v))
		}
	}
	result := decided(c.True)
	for _, next := range slices.Backward(rest) {
		result = outcome{
			ok:    c.And(next.ok, c.Or(next.skips, result.ok)),
			skips: c.Or(next.skips, result.skips),
			stops: c.Or(next.stops, c.And(c.Not(next.skips), result.stops)),
		}
	}
	allSkip, someStops := c.Bool(len(anchors) > 0), c.False
	for _, next := range anchors {
		allSkip, someStops = c.And(allSkip, next.skips), c.Or(someStops, next.stops)
	}
	skipped := someStops
	if !c.Same(allSkip, someStops) && !lists.All(anchors, func(o outcome) bool { return c.Same(o.skips, o.stops) }) {
		skipped, result.ok = c.Or(someStops, allSkip), c.Or(allSkip, result.ok)
	}
	for _, next := range slices.Backward(anchors) {
		result.ok = c.And(next.ok, c.Or(next.stops, result.ok))
	}
	return outcome{ok: result.ok, skips: c.Or(skipped, result.skips), stops: c.And(c.Not(skipped), result.stops)}
}

// keyPattern mirrors the handlers of package anchor.
func (b builder) keyPattern(key string, pattern any, parent value) outcome {
	kind, name := parseKey(key)
	if strings.Contains(key, "{{") || strings.Contains(key, "$(") {
		return decided(b.unsupported("a variable in the key %s of a pattern", key))
	}
	v := parent.field(name)
	// Even the absent value keeps its name, by which labels and annotations are known.
	v.name = name
	if name == "metadata" {
		pattern = withTextEntriesOnly(pattern)
	}
	if match.IsPattern(name) && (parent.name == "labels" || parent.name == "annotations") {
		return b.wildcardKeyPattern(kind, name, pattern, parent)
	}
	// A field that is there as null is matched as it stands.
	has, nullFails, nullPasses := v.present, c.False, c.False
	if v.mayBeNull() {
		has = c.And(parent.present, c.Has(parent.cel, name))
		nullFails, nullPasses = c.And(has, c.Not(b.absentOK(pattern))), c.And(has, b.absentOK(pattern))
	}
	if (kind == conditional || kind == existence) && parent.present != c.False && !v.Always && !v.Required {
		b.anchorMayBeMissing = true
	}
	switch kind {
	case negation:
		return decided(c.Not(has))
	case existence:
		return decided(c.Implies(has, c.And(v.present, v.hasType(shape.List), b.existencePattern(pattern, v.assumingPresent().assumingType(shape.List)))))
	case equality:
		result := b.pattern(pattern, v, c.True)
		result.ok = c.And(c.Or(c.Not(nullFails), v.present), result.ok)
		return result
	case conditional:
		skips := c.Not(c.Or(c.And(nullPasses, c.Not(v.present)), b.pattern(pattern, v, c.False).passes()))
		return outcome{ok: c.True, skips: skips, stops: skips}
	case global:
		skips := c.Or(c.And(nullFails, c.Not(v.present)), c.Not(b.pattern(pattern, v, c.True).passes()))
		return outcome{ok: c.True, skips: skips, stops: skips}
	}
	if pattern == "*" {
		return decided(v.present)
	}
	return b.pattern(pattern, v, b.absentOK(pattern))
}

// existencePattern wants an item that passes for each of the pattern's.
func (b builder) existencePattern(pattern any, list value) *c.Expr {
	entries, isList := pattern.([]any)
	if !isList {
		return c.False
	}
	ok := c.True
	for _, entry := range entries {
		_, isMap := entry.(map[string]any)
		ok = c.And(ok, c.Bool(isMap), b.exists(list, func(item value) *c.Expr { return b.pattern(entry, item, c.False).passes() }))
	}
	return ok
}

// listPattern mirrors validate.validateArray, which applies the pattern's first item to every one of the list's.
func (b builder) listPattern(pattern []any, list value) outcome {
	if len(pattern) == 0 {
		return decided(c.False)
	}
	if _, nested := pattern[0].([]any); nested {
		return decided(b.unsupported("a pattern for a list of lists"))
	}
	result := decided(c.True)
	b.within(list, func(name string, item value) {
		var each outcome
		if _, isMap := pattern[0].(map[string]any); isMap {
			each = b.pattern(pattern[0], item, c.False)
		} else {
			each = decided(b.scalarMatches(pattern[0], item))
		}
		result.ok = c.All(list.orZero(), name, each.ok)
		result.skips = c.And(c.Compare(c.Call("size", list.orZero()), ">", c.Number(0)), c.All(list.orZero(), name, each.skips))
		if each.skips == c.False {
			result.skips = c.False
		}
	})
	return result
}
