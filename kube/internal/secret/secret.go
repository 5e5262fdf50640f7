// Package secret keeps secret values off the screen. It works on untyped JSON, so it is a decoding edge.
package secret

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const masked = "<masked>"

// hidden can still be compared, and is written as the mask.
type hidden struct{ value any }

func (hidden) MarshalJSON() ([]byte, error) { return []byte(strconv.Quote(masked)), nil }

var credentialName = regexp.MustCompile(`(?i)(password|passwd|secret|token|credentials?|(api|access|private)_?key)$`)

// Mask hides a Secret's values, also where a policy generates one, and environment variables named like credentials.
// A Secret's annotations go too, since several tools keep a copy of its data there. It returns the values that it hid.
func Mask(value any, isSecret bool) (found Values) {
	switch node := value.(type) {
	case []any:
		for _, child := range node {
			found = append(found, Mask(child, false)...)
		}
	case map[string]any:
		if isSecret || node["kind"] == "Secret" {
			found = slices.Concat(hideAll(node, "data"), hideAll(node, "stringData"))
			hideAll(node, "metadata", "annotations")
		}
		maskMessages(node)
		if name, _ := node["name"].(string); node["value"] != nil && credentialName.MatchString(name) {
			found = append(found, hide(node, "value")...)
		}
		for _, child := range node {
			found = append(found, Mask(child, false)...)
		}
	}
	return found
}

func hideAll(node map[string]any, path ...string) (found Values) {
	nested, _, _ := unstructured.NestedFieldNoCopy(node, path...)
	values, _ := nested.(map[string]any)
	for key := range values {
		found = append(found, hide(values, key)...)
	}
	return found
}

// hide returns the value in each form in which a message might quote it.
func hide(holder map[string]any, key string) Values {
	text, _ := holder[key].(string)
	holder[key] = hidden{value: holder[key]}
	forms := Values{text, base64.StdEncoding.EncodeToString([]byte(text))}
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
		forms = append(forms, string(decoded))
	}
	for _, form := range forms {
		quoted := strconv.Quote(form)
		forms = append(append(forms, quoted[1:len(quoted)-1]), strings.Split(form, "\n")...)
	}
	return forms
}

// Values are texts that must not be shown.
type Values []string

// shortest is the length below which a value is masked only as a word of its own, or no message could be read.
const shortest = 5

// Scrub masks the values wherever a message quotes them.
func (v Values) Scrub(message string) string {
	longestFirst := slices.SortedFunc(slices.Values(v), func(a, b string) int { return len(b) - len(a) })
	for _, value := range longestFirst {
		switch value = strings.TrimSpace(value); {
		case value == "", !strings.Contains(message, value):
		case len(value) >= shortest:
			message = strings.ReplaceAll(message, value, masked)
		default:
			word := regexp.MustCompile(`(^|\W)` + regexp.QuoteMeta(strings.ToValidUTF8(value, "?")) + `($|\W)`)
			message = word.ReplaceAllString(message, "${1}"+masked+"${2}")
		}
	}
	return message
}

// ScrubJSON is ScrubAll for a value that is written as JSON.
func (v Values) ScrubJSON(raw json.RawMessage) json.RawMessage {
	var value any
	if len(v) == 0 || json.Unmarshal(raw, &value) != nil {
		return raw
	}
	return Compact(v.ScrubAll(value))
}

// Compact writes JSON for people, in which the mask and other brackets stay as they are.
func Compact(value any) json.RawMessage {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	// It was decoded from JSON.
	_ = encoder.Encode(value)
	return bytes.Clone(bytes.TrimSpace(text.Bytes()))
}

// ScrubAll scrubs every text in a value, in place. A mutation can copy a secret into any field.
func (v Values) ScrubAll(value any) any {
	switch node := value.(type) {
	case string:
		return v.Scrub(node)
	case []any:
		for i, child := range node {
			node[i] = v.ScrubAll(child)
		}
	case map[string]any:
		for key, child := range node {
			node[key] = v.ScrubAll(child)
		}
	}
	return value
}
