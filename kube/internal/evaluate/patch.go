package evaluate

import (
	"encoding/json"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/field"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// mostChanges bounds the search for the least of them, which judges the object once for each.
const mostChanges = 32

// Changes gives the fields and the plain values with which an object that fails passes. There are none unless it then does.
func (e *Evaluator) Changes(p *policy.Policy, rule *policy.Rule, o *Object) []field.Field {
	var changes []field.Field
	for _, cause := range e.causes(p, rule, o) {
		// An item that is not allowed in a list has to go, which is not to say that the allowed one is wanted.
		if cause.Wanted != nil && !cause.NamesIdentity() && !cause.Path[len(cause.Path)-1].InList {
			changes = append(changes, field.Field{Path: o.Object.Field(cause.Path).Path, Value: cause.Wanted})
		}
	}
	passesWith := func(changes []field.Field) bool {
		patched, applies := e.patched(o, changes)
		return applies && e.Judge(p, rule, patched).Outcome == Pass
	}
	if len(changes) == 0 || len(changes) > mostChanges || !passesWith(changes) {
		return nil
	}
	// Where a rule takes a setting of the Pod or of each container, one of the two is enough.
	for i := len(changes) - 1; i >= 0; i-- {
		if fewer := slices.Delete(slices.Clone(changes), i, i+1); passesWith(fewer) {
			changes = fewer
		}
	}
	return changes
}

func (e *Evaluator) patched(o *Object, changes []field.Field) (_ *Object, applies bool) {
	_, raw, err := Patch(o.raw, changes)
	var head metav1.PartialObjectMetadata
	if err != nil || json.Unmarshal(raw, &head) != nil {
		return nil, false
	}
	return e.Object(o.Request, &head.ObjectMeta, raw, nil), true
}

// Patch writes changes as a JSON patch, and gives what that makes of a document. It fails on a list whose items have moved since.
func Patch(document json.RawMessage, changes []field.Field) (patch, result json.RawMessage, err error) {
	var operations []expr.Operation
	for _, change := range changes {
		next := append(lists.Without(nameTests(change.Path), func(test expr.Operation) bool {
			return slices.ContainsFunc(operations, func(known expr.Operation) bool { return known.Path == test.Path })
		}), adding(document, change))
		decoded, err := jsonpatch.DecodePatch(plan.Value(next))
		if err == nil {
			document, err = decoded.Apply(document)
		}
		if err != nil {
			return nil, nil, err
		}
		operations = append(operations, next...)
	}
	return plan.Value(operations), document, nil
}

func nameTests(path field.Path) (tests []expr.Operation) {
	for i, step := range path {
		if step.Name != "" {
			tests = append(tests, expr.Operation{Op: "test", Path: path[:i+1].Pointer() + "/name", Value: plan.Value(step.Name)})
		}
	}
	return tests
}

// adding also makes the maps that lead to the field.
func adding(document json.RawMessage, change field.Field) expr.Operation {
	path, value := change.Path, change.Value
	for last := len(path) - 1; last > 0 && !path[last].InList; last-- {
		if holder := plan.Lookup(document, path[:last].Pointer()); holder != nil && string(holder) != "null" {
			break
		}
		path, value = path[:last], plan.Value(map[string]json.RawMessage{path[last].Key: value})
	}
	return expr.Operation{Op: "add", Path: path.Pointer(), Value: value}
}
