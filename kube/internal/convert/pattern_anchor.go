package convert

import (
	"regexp"
	"slices"
	"strings"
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
