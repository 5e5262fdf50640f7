package convert

import (
	"maps"

	c "github.com/kytop/kytop/kube/internal/celtree"
)

// withTextEntriesOnly drops from a pattern for labels or annotations each value that is no string. Kyverno loses those when it expands wildcards.
func withTextEntriesOnly(metadata any) any {
	fields, isMap := metadata.(map[string]any)
	if !isMap {
		return metadata
	}
	fields = maps.Clone(fields)
	for key, pattern := range fields {
		entries, isMap := pattern.(map[string]any)
		if _, name := parseKey(key); isMap && (name == "labels" || name == "annotations") {
			entries = maps.Clone(entries)
			maps.DeleteFunc(entries, func(_ string, entry any) bool {
				_, isText := entry.(string)
				return !isText
			})
			fields[key] = entries
		}
	}
	return fields
}

// wildcardKeyPattern is for a label or an annotation whose key has a wildcard. Kyverno puts one of the matching keys in its place.
func (b builder) wildcardKeyPattern(kind anchor, name string, pattern any, entries value) outcome {
	keys := nonNull(entries.Shape, entries.orZero())
	keys.name = "names"
	if entries.present == c.False {
		keys.cel = c.EmptyMap
	}
	matches := func(key value) *c.Expr { return wildcard(name, nonNull(wildcardFreeText, key.cel)) }
	some := b.exists(keys, matches)
	if kind == negation {
		return decided(c.Not(some))
	}
	every := b.all(keys, func(key value) *c.Expr {
		return c.Implies(matches(key), b.scalarMatches(pattern, nonNull(textShape, c.Index(entries.cel, key.cel))))
	})
	if pattern != "*" {
		b.differs("Where several keys match %s, Kyverno checks one of them at random, and the new policy checks them all.", name)
	}
	switch kind {
	case equality:
		return decided(every)
	case unanchored:
		return decided(c.And(c.Or(some, c.And(c.Bool(pattern != "*"), b.absentOK(pattern))), every))
	case conditional:
		b.anchorMayBeMissing = true
		skips := c.Not(c.And(some, every))
		return outcome{ok: c.True, skips: skips, stops: skips}
	}
	return decided(b.unsupported("a wildcard in the anchored key %s", name))
}
