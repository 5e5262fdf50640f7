package notation

import (
	"slices"
	"strings"
)

const (
	// RuleSeparator stands between the rules in the origin of a policy that succeeds several.
	RuleSeparator = ","
	// ShadowCondition is the match condition, always false, that keeps a shadow from mutating or generating.
	ShadowCondition = "kytop-shadow"
	// ConverterAnnotation tells kytop's mutating, generating and image policies from those written by hand, which may have the same name.
	ConverterAnnotation = "kytop/converted-by"
)

// The variables in which a converted policy keeps what is no part of its rule's check.
const (
	Applies        = "applies"
	InScope        = "inScope"
	AlreadyInvalid = "alreadyInvalid"
)

// NamesRule reports whether a successor's origin names a rule.
func NamesRule(origin, rule string) bool {
	return origin == rule || slices.Contains(strings.Split(origin, RuleSeparator), rule)
}
