// Package stored compares a step with the object that the server holds.
package stored

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/plan"
)

// Accept asks for no more than reading back needs: the object may be a Secret.
func Accept(step plan.Step) string {
	if step.Verb == plan.Delete ||
		slices.ContainsFunc(step.Changes, func(c plan.Change) bool { return !strings.HasPrefix(c.Path, "/metadata/") }) {
		return ""
	}
	return api.MetadataOnly
}

// ReadBack notices fields that the server pruned or a mutating policy rewrote, and records what was stored.
func ReadBack(outcome *plan.Outcome, object json.RawMessage) {
	outcome.Step.Changes = slices.Clone(outcome.Step.Changes)
	for i, change := range outcome.Step.Changes {
		actual := plan.Lookup(object, change.Path)
		outcome.Step.Changes[i].After = actual
		if plan.Holds(actual, change.After) || change.Default != nil && plan.Same(actual, change.Default) {
			continue
		}
		outcome.Status = plan.Altered
		outcome.Detail = fmt.Sprintf("the server stores %s as %s: a mutating policy or webhook rewrites it", change.Field(), actual)
		if actual == nil {
			outcome.Detail = fmt.Sprintf("the server drops %s: its CRD is too old to have that field, or a mutating policy removes it",
				change.Field())
		}
	}
}

// StillHolds reports whether an object meets a step's preconditions.
func StillHolds(step plan.Step, current json.RawMessage) bool {
	expected := append([]plan.Field{{Path: "/metadata/uid", Value: plan.Value(step.Object.UID)}}, step.Anchors...)
	if step.ResourceVersion != "" {
		expected = append(expected, plan.Field{Path: "/metadata/resourceVersion", Value: plan.Value(step.ResourceVersion)})
	}
	if step.Generation != 0 {
		expected = append(expected, plan.Field{Path: "/metadata/generation", Value: strconv.AppendInt(nil, step.Generation, 10)})
	}
	for _, change := range step.Changes {
		expected = append(expected, plan.Field{Path: change.Path, Value: change.Before})
	}
	for _, field := range expected {
		if !plan.Same(plan.Lookup(current, field.Path), field.Value) {
			return false
		}
	}
	return true
}
