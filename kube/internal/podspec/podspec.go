// Package podspec finds the writes of a mutation to the parts of a Pod that cannot change after its creation.
// The API server refuses each UPDATE on which such a write changes something, even one that only removes a finalizer.
//
// Patches and Pods are read as untyped JSON, so this package is a decoding edge: nothing untyped leaves it.
package podspec

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
)

// Write is one field that a mutation writes.
type Write struct {
	path   []step
	action action
	// value is computed where an expression gives it.
	value any
	// conditional means that something which is not followed here decides whether it is written.
	conditional bool
}

type computed struct{}

type action int

const (
	set action = iota
	setIfAbsent
	// replace does not apply where the field is absent.
	replace
	insert
	remove
)

// step is a field or an index or, with elements, the items of a list whose fields fit some patterns.
type step struct {
	field    string
	elements bool
	where    map[string]string
	// adds means that the item is added if none fits.
	adds bool
}

// Field is the top field that is written, such as spec.affinity, or a container's, such as spec.containers[].env.
func (w Write) Field() string {
	if w.inContainers() && len(w.path) > 3 {
		return "spec." + w.path[1].field + "[]." + w.path[3].field
	}
	return "spec." + w.path[1].field
}

// Repeats reports whether the write adds one more item each time, so that no Pod ever has it already.
func (w Write) Repeats() bool { return w.action == insert && !w.conditional }

func (w Write) inContainers() bool {
	return w.path[1].field == "containers" || w.path[1].field == "initContainers"
}

func (w Write) lastField() string { return w.path[len(w.path)-1].field }

var specFields = sync.OnceValue(func() (names []string) {
	for field := range reflect.TypeFor[corev1.PodSpec]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	return names
})

// defaulted are never absent from a stored Pod.
var defaulted = []string{
	"dnsPolicy", "restartPolicy", "schedulerName", "serviceAccountName", "terminationGracePeriodSeconds", "enableServiceLinks", "imagePullPolicy",
}

// immutable follows the API server's validation of a Pod's update. Where the patch does not tell, it says no.
func (w Write) immutable() bool {
	if len(w.path) < 2 || w.path[0].field != "spec" || !slices.Contains(specFields(), w.path[1].field) {
		return false
	}
	switch field := w.path[1].field; {
	case field == "activeDeadlineSeconds", field == "schedulingGates", w.action == setIfAbsent && slices.Contains(defaulted, w.lastField()):
		return false
	// Tolerations can be added. A list that takes the place of the Pod's own drops some.
	case field == "tolerations":
		_, literal := w.value.([]any)
		return len(w.path) == 2 && w.action == set && literal
	case w.inContainers() && len(w.path) > 3:
		return w.path[3].field != "image" && !w.path[3].elements
	// A computed container may differ only in its image.
	case w.inContainers():
		return w.action == insert || w.value != computed{}
	}
	return true
}

// Anyone with a namespace can write a Policy, so what is kept of a patch is bounded. No field of a Pod lies deeper.
const (
	deepest    = 16
	mostWrites = 100
)

func onlyImmutable(writes []Write) []Write {
	writes = slices.DeleteFunc(writes, func(w Write) bool { return !w.immutable() })
	return writes[:min(len(writes), mostWrites)]
}
