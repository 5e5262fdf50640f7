package convert

import (
	"maps"
	"slices"
	"strings"
)

const ifAbsent anchor = "+"

const patchDirective = "$patch"

// parsePatchKey knows the anchors of a strategic merge. Kyverno takes those of a pattern, such as =(), for a part of the key.
func parsePatchKey(key string) (anchor, string) {
	if rest, has := strings.CutPrefix(strings.TrimSpace(key), string(ifAbsent)); has {
		if kind, name := parseKey(rest); kind == conditional {
			return ifAbsent, name
		}
	}
	if kind, name := parseKey(key); kind.tests() {
		return kind, name
	}
	return unanchored, key
}

func (a anchor) tests() bool { return a == conditional || a == global }

// patchHas reports whether one of some anchors occurs anywhere in a strategic merge.
func patchHas(patch any, wanted ...anchor) bool {
	switch patch := patch.(type) {
	case []any:
		return slices.ContainsFunc(patch, func(item any) bool { return patchHas(item, wanted...) })
	case map[string]any:
		for key, inner := range patch {
			if found, _ := parsePatchKey(key); slices.Contains(wanted, found) || patchHas(inner, wanted...) {
				return true
			}
		}
	}
	return false
}

func isAnchored(patch any) bool { return patchHas(patch, conditional, global, ifAbsent) }

// leavesPatch mirrors patch.deleteAnchors for the value of a condition. What it holds outside other conditions is also written.
func leavesPatch(condition any) bool {
	switch condition := condition.(type) {
	case map[string]any, []any:
		_, stays := withoutAnchors(condition)
		return stays
	}
	return false
}

// withoutAnchors is what a part of a strategic merge writes where the object has nothing yet. Kyverno drops a map that is left empty.
func withoutAnchors(patch any) (_ any, stays bool) {
	switch patch := patch.(type) {
	case map[string]any:
		kept := map[string]any{}
		for key, inner := range patch {
			kind, name := parsePatchKey(key)
			if plain, stays := withoutAnchors(inner); stays && (!kind.tests() || leavesPatch(inner)) {
				kept[name] = plain
			}
		}
		return kept, len(kept) > 0
	case []any:
		kept := []any{}
		for _, item := range patch {
			if plain, stays := withoutAnchors(item); stays && !isAnchored(item) {
				kept = append(kept, plain)
			}
		}
		return kept, len(kept) > 0 || len(patch) == 0
	}
	return patch, true
}

// spellsCondition reports whether a patch has a string that looks like the key of a condition.
func spellsCondition(patch any) bool {
	switch patch := patch.(type) {
	case string:
		return isCondition(patch)
	case []any:
		return slices.ContainsFunc(patch, spellsCondition)
	case map[string]any:
		return spellsCondition(slices.Collect(maps.Values(patch)))
	}
	return false
}

func isCondition(key string) bool {
	kind, _ := parsePatchKey(key)
	return kind.tests()
}
