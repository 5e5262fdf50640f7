package shape

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// IsCapability reports whether the value names a capability of Linux. The API server takes any text there, but no such name has * or ?.
func (s Shape) IsCapability() bool {
	return slices.Contains(s.types, reflect.TypeFor[corev1.Capability]())
}
