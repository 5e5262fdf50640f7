package notation

import "strings"

var (
	escaping   = strings.NewReplacer("~", "~0", "/", "~1")
	unescaping = strings.NewReplacer("~1", "/", "~0", "~")
)

// PointerStep writes a key as one step of a JSON pointer.
func PointerStep(key string) string { return escaping.Replace(key) }

// PointerKey is the key that one step of a JSON pointer names.
func PointerKey(step string) string { return unescaping.Replace(step) }
