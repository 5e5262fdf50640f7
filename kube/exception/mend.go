package exception

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
)

// nullGuard began the conditions that kytop once wrote. It holds for the empty map that Kyverno passes as the object of a DELETE.
const nullGuard = "object != null && "

var (
	readsMetadata = regexp.MustCompile(`\bobject\.(metadata|spec|data)\b`)
	guardsObject  = regexp.MustCompile(`request\.operation|has\(object\.(metadata|spec|data)\)`)
)

// Mend is a patch that keeps the exception's conditions from erroring on a request without an object,
// such as a DELETE. It has no changes if they cannot, or guard against that themselves.
func (e *Exception) Mend() plan.Step {
	step := plan.Edit(e.Meta)
	// One false condition hides the errors of the others.
	if slices.ContainsFunc(e.spec.MatchConditions, func(c match.Expression) bool { return guardsObject.MatchString(c.Expression) }) {
		return step
	}
	for i, each := range e.spec.MatchConditions {
		if readsMetadata.MatchString(each.Expression) {
			// The line break keeps a trailing comment from swallowing the bracket.
			guarded := nullGuard + "has(object.metadata) && (" + strings.TrimPrefix(each.Expression, nullGuard) + "\n)"
			path := fmt.Sprintf("/spec/matchConditions/%d/expression", i)
			step.Changes = append(step.Changes, plan.Change{Path: path, Before: plan.Value(each.Expression), After: plan.Value(guarded)})
		}
	}
	return step
}

// ByKytop reports whether kytop made the exception.
func (e *Exception) ByKytop() bool { return e.madeFor != "" }
