package convert

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/shape"
)

type anchor string

const (
	unanchored  anchor = "none"
	conditional anchor = ""
	global      anchor = "<"
	equality    anchor = "="
	negation    anchor = "X"
	existence   anchor = "^"
)

// anchoredKey leaves out +(), which a validate rule takes for a part of the key.
var anchoredKey = regexp.MustCompile(`^([<=X^]?)\((.+)\)$`)

func parseKey(key string) (anchor, string) {
	if !strings.Contains(key, "(") {
		return unanchored, key
	}
	if parts := anchoredKey.FindStringSubmatch(strings.TrimSpace(key)); parts != nil {
		return anchor(parts[1]), parts[2]
	}
	return unanchored, key
}

// depthOf counts the keys on the longest path through a pattern.
func depthOf(pattern any) int {
	depth := 0
	switch pattern := pattern.(type) {
	case []any:
		for _, item := range pattern {
			depth = max(depth, depthOf(item))
		}
	case map[string]any:
		for _, inner := range pattern {
			depth = max(depth, 1+depthOf(inner))
		}
	}
	return depth
}

// hasAnchor reports whether one of some anchors occurs anywhere in a pattern.
func hasAnchor(pattern any, wanted ...anchor) bool {
	switch pattern := pattern.(type) {
	case []any:
		return slices.ContainsFunc(pattern, func(item any) bool { return hasAnchor(item, wanted...) })
	case map[string]any:
		for key, inner := range pattern {
			if found, _ := parseKey(key); slices.Contains(wanted, found) || hasAnchor(inner, wanted...) {
				return true
			}
		}
	}
	return false
}

// failsOnlyPastAnchors reports whether an object that fails a pattern has the key of each () and ^() anchor that Kyverno has come to.
// In a list, an earlier item may have lacked one, so the item that fails must get as far as that.
func failsOnlyPastAnchors(pattern any, of shape.Shape, inList bool) bool {
	isTracked := func(pattern any) bool { return hasAnchor(pattern, conditional, existence) }
	if !isTracked(pattern) {
		return true
	}
	if items, isList := pattern.([]any); isList {
		return of.Type == shape.List && of.Item().Type == shape.Map && failsOnlyPastAnchors(items[0], of.Item(), true)
	}
	fields, _ := pattern.(map[string]any)
	failing := map[string]any{}
	for key, inner := range fields {
		if kind, _ := parseKey(key); kind != conditional {
			failing[key] = inner
		} else if isTracked(inner) && (inList || hasAnchor(inner, equality, global, existence)) {
			return false
		}
	}
	if len(failing) != 1 {
		return !isTracked(failing)
	}
	key := sortedKeys(failing)[0]
	switch kind, name := parseKey(key); {
	case kind == unanchored && !inList, kind == equality && (!inList || of.Field(name).Type != shape.Unknown && !of.Field(name).Nullable):
		return failsOnlyPastAnchors(failing[key], of.Field(name), inList)
	}
	return !isTracked(failing[key])
}
