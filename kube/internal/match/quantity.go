package match

import "regexp"

var (
	vastExponent = regexp.MustCompile(`^[-+]?[0-9.]*[eE][-+]?0*[1-9][0-9]{4,}$`)
	allDigits    = regexp.MustCompile(`^[-+]?[0-9.]+([eE][-+]?[0-9]+|[a-zA-Z]{0,2})$`)
)

// VastQuantity reports whether a text, such as 1e999999999, is a quantity that takes minutes to parse or to compare.
func VastQuantity(text string) bool {
	const mostDigits = 1000
	return vastExponent.MatchString(text) || len(text) > mostDigits && allDigits.MatchString(text)
}
