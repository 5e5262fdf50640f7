// Package cause turns the error texts of the API server, the scheduler, the kubelet and image registries into constants.
// Those programs give their causes only as text, so this is the one place that reads it.
package cause

import (
	"slices"
	"strings"
)

// sign is a cause with the phrases of which any one shows it.
type sign[T any] struct {
	cause   T
	phrases []string
}

// firstShown gives the zero value if the message shows none. One message can show several, so the order of the signs counts.
func firstShown[T any](message string, signs []sign[T]) (none T) {
	for _, each := range signs {
		if says(message, each.phrases...) {
			return each.cause
		}
	}
	return none
}

func says(message string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
}
