package expr

import (
	"maps"
	"sync"

	exact "github.com/go-json-experiment/json"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// Document is an object's JSON, decoded when a condition first reads it.
type Document struct {
	// Kyverno reads whole numbers as integers, except in JMESPath at admission.
	integers, floats func() map[string]any
	// masked has no secret values.
	masked func() map[string]any
	size   int
}

// NewDocument keeps the text, which must not change afterwards.
func NewDocument(raw []byte) *Document {
	d := &Document{
		size: len(raw),
		integers: sync.OnceValue(func() (decoded map[string]any) {
			// What the API server sent is valid.
			_ = kjson.Unmarshal(raw, &decoded)
			return decoded
		}),
		floats: sync.OnceValue(func() (decoded map[string]any) {
			_ = exact.Unmarshal(raw, &decoded)
			return decoded
		}),
	}
	d.masked = sync.OnceValue(func() map[string]any { return maskedCopy(d.integers()) })
	return d
}

// at follows keys through maps, and gives nil where there is nothing.
func at(value any, keys ...string) any {
	for _, key := range keys {
		fields, _ := value.(map[string]any)
		value = fields[key]
	}
	return value
}

func anyList(texts []string) []any {
	list := make([]any, len(texts))
	for i, text := range texts {
		list[i] = text
	}
	return list
}

// withoutEmpty drops the fields that Kubernetes leaves out of a request when they are empty.
func withoutEmpty(fields map[string]any) map[string]any {
	maps.DeleteFunc(fields, func(_ string, value any) bool {
		list, isList := value.([]any)
		return value == "" || isList && len(list) == 0
	})
	return fields
}
