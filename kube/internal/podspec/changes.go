package podspec

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kytop/kytop/kube/internal/match"
)

// Change is whether some writes change a Pod. It is ordered, so that max is "or".
type Change int

// The answers.
const (
	Unchanged Change = iota
	MayChange
	Changed
)

// Changes compares writes with a Pod's JSON.
func Changes(writes []Write, pod []byte) Change {
	var tree map[string]any
	if json.Unmarshal(pod, &tree) != nil {
		return MayChange
	}
	spec, _ := tree["spec"].(map[string]any)
	most := Unchanged
	for _, write := range writes {
		change := write.at(tree, write.path)
		// Until its gates are gone, a Pod's choice of nodes can be narrowed.
		if write.conditional || spec["schedulingGates"] != nil {
			change = min(change, MayChange)
		}
		most = max(most, change)
	}
	return most
}

func (w Write) at(node any, path []step) Change {
	if len(path) == 0 || w.action == insert && len(path) == 1 {
		return w.over(node)
	}
	next, rest := path[0], path[1:]
	items, _ := node.([]any)
	if next.elements {
		return w.among(node, next, rest)
	}
	if index, err := strconv.Atoi(next.field); err == nil && items != nil {
		if index < 0 || index >= len(items) {
			return MayChange
		}
		return w.at(items[index], rest)
	}
	fields, _ := node.(map[string]any)
	return w.at(fields[next.field], rest)
}

func (w Write) among(node any, which step, rest []step) Change {
	items, isList := node.([]any)
	if !isList && which.where == nil {
		return MayChange
	}
	most, found := Unchanged, false
	for _, item := range items {
		if fields, _ := item.(map[string]any); fits(fields, which.where) {
			most, found = max(most, w.at(item, rest)), true
		}
	}
	if which.adds && !found {
		return Changed
	}
	return most
}

func fits(fields map[string]any, patterns map[string]string) bool {
	for key, pattern := range patterns {
		if text, isText := fields[key].(string); !isText || !match.Name(pattern, text) {
			return false
		}
	}
	return true
}

// These are the common fields in which false is the same as absent, and those in which it is not.
var (
	droppedWhenZero = []string{"hostNetwork", "hostPID", "hostIPC", "stdin", "tty", "readOnly"}
	keptWhenZero    = []string{"automountServiceAccountToken", "allowPrivilegeEscalation", "privileged", "readOnlyRootFilesystem", "hostUsers"}
)

// over compares the write with what the Pod has there, which is nil if the field is absent.
func (w Write) over(current any) Change {
	switch absent := current == nil; {
	case w.action == insert && !absent, w.action == remove && !absent:
		return Changed
	case w.action == remove, w.action == setIfAbsent && !absent, reflect.DeepEqual(w.value, current):
		return Unchanged
	case w.value == computed{}, w.action == insert, w.action == replace && absent:
		return MayChange
	case absent && isZero(w.value) && slices.Contains(droppedWhenZero, w.lastField()):
		return Unchanged
	case absent && isZero(w.value) && !slices.Contains(keptWhenZero, w.lastField()):
		return MayChange
	case w.lastField() == "tolerations":
		return dropsToleration(w.value, current)
	case absent:
		return Changed
	}
	switch w.value.(type) {
	// The API server fills in defaults, so the two may be equal in the end.
	case []any, map[string]any:
		return MayChange
	}
	wanted, errWanted := resource.ParseQuantity(fmt.Sprint(w.value))
	has, errHas := resource.ParseQuantity(fmt.Sprint(current))
	if errWanted == nil && errHas == nil && wanted.Equal(has) {
		return Unchanged
	}
	return Changed
}

func isZero(value any) bool {
	text, _ := json.Marshal(value)
	return slices.Contains([]string{"null", "false", "0", `""`, "[]", "{}"}, string(text))
}

// dropsToleration leaves out the two that the API server puts back.
func dropsToleration(written, current any) Change {
	keys := func(list any) (keys []string) {
		items, _ := list.([]any)
		for _, item := range items {
			fields, _ := item.(map[string]any)
			keys = append(keys, fmt.Sprint(fields["key"]))
		}
		return keys
	}
	kept := append(keys(written), "node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")
	if slices.ContainsFunc(keys(current), func(key string) bool { return !slices.Contains(kept, key) }) {
		return Changed
	}
	return MayChange
}
