package dryrun

import (
	"encoding/json"
	"slices"

	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/plan"
)

// Fields are paths in an object or in its Pod template, with AnyItem for any item or key. Each covers all that lies below it.
type Fields [][]string

// roots are where a path may start.
var roots = [][]string{nil, notation.TemplatePath("Deployment"), notation.TemplatePath("CronJob")}

// Cover reports whether a Difference's keys lie in one of the fields.
func (f Fields) Cover(keys []string) bool {
	fits := func(wanted, key string) bool { return wanted == AnyItem || wanted == key }
	return slices.ContainsFunc(f, func(path []string) bool {
		return slices.ContainsFunc(roots, func(root []string) bool {
			whole := slices.Concat(root, path)
			return len(whole) <= len(keys) && slices.EqualFunc(whole, keys[:len(whole)], fits)
		})
	})
}

// neverDefaulted are the maps in which the API server fills in nothing.
var neverDefaulted = []string{"labels", "annotations", "nodeSelector", "securityContext"}

// Stripped is an object without those of the fields that nothing but a policy would put back.
func (f Fields) Stripped(object json.RawMessage) json.RawMessage {
	fields := decode(object)
	for _, path := range f {
		last := len(path) - 1
		if last < 1 || path[last] == AnyItem || !slices.ContainsFunc(path[:last], func(key string) bool { return slices.Contains(neverDefaulted, key) }) {
			continue
		}
		for _, root := range roots {
			remove(fields, slices.Concat(root, path))
		}
	}
	return plan.Value(fields)
}

func remove(from any, path []string) {
	if len(path) == 0 {
		return
	}
	switch from := from.(type) {
	case []any:
		for _, item := range from {
			remove(item, path[1:])
		}
	case map[string]any:
		if len(path) == 1 {
			delete(from, path[0])
		} else {
			remove(from[path[0]], path[1:])
		}
	}
}
