package ttl

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
)

// Kyverno has no suspend field, and takes a schedule that never matches for overdue. So a pause is one more condition, which
// is false and stands first. Both controllers stop at it, so runs go on to succeed, and the policy is otherwise as it was.
var (
	pausingComparison = match.Comparison{
		Key:      plan.Value("paused by kytop"),
		Operator: "Equals",
		Value:    plan.Value("remove this condition to resume"),
	}
	pausingExpression = match.Expression{Name: "kytop-paused", Expression: "false"}
)

const conditionsPath = "/spec/conditions"

func (c *Cleaner) inCEL() bool { return c.Group() != "kyverno.io" }

func (c *Cleaner) readConditions(raw json.RawMessage) (err error) {
	if len(raw) == 0 {
		return nil
	}
	scope := &c.Scope
	if c.inCEL() {
		err = json.Unmarshal(raw, &scope.Conditions)
	} else {
		err = json.Unmarshal(raw, &scope.Comparisons)
	}
	written := len(scope.Conditions) + len(scope.Comparisons.All)
	scope.Conditions = slices.DeleteFunc(scope.Conditions, func(e match.Expression) bool { return e == pausingExpression })
	scope.Comparisons.All = slices.DeleteFunc(scope.Comparisons.All, func(c match.Comparison) bool { return pauses(plan.Value(c)) })
	c.Paused = len(scope.Conditions)+len(scope.Comparisons.All) < written
	return err
}

func pauses(condition json.RawMessage) bool {
	return plan.Holds(condition, plan.Value(pausingComparison)) || plan.Holds(condition, plan.Value(pausingExpression))
}

// Pause makes the policy delete nothing. It takes the document that the policy was decoded from.
func (c *Cleaner) Pause(document json.RawMessage) (plan.Step, error) {
	if c.Paused {
		return plan.Step{}, errors.New("it is already paused")
	}
	condition := plan.Value(pausingComparison)
	if c.inCEL() {
		condition = plan.Value(pausingExpression)
	}
	return c.editConditions(document, "running → paused", func(all []json.RawMessage) []json.RawMessage {
		return slices.Insert(all, 0, condition)
	})
}

// Resume takes out what Pause added, wherever it now stands, and keeps what others have changed since.
func (c *Cleaner) Resume(document json.RawMessage) (plan.Step, error) {
	if !c.Paused {
		return plan.Step{}, errors.New("it is not paused")
	}
	return c.editConditions(document, "paused → running", func(all []json.RawMessage) []json.RawMessage {
		return slices.DeleteFunc(all, pauses)
	})
}

// editConditions changes the list of conditions that must all hold, and leaves no empty field behind.
func (c *Cleaner) editConditions(document json.RawMessage, summary string, edit func([]json.RawMessage) []json.RawMessage) (plan.Step, error) {
	var conditions struct {
		All []json.RawMessage `json:"all,omitempty"`
		Any []json.RawMessage `json:"any,omitempty"`
	}
	var written any = &conditions
	if c.inCEL() {
		written = &conditions.All
	}
	if raw := plan.Lookup(document, conditionsPath); raw != nil {
		if err := json.Unmarshal(raw, written); err != nil {
			return plan.Step{}, err
		}
	}
	conditions.All = edit(conditions.All)
	var after json.RawMessage
	if len(conditions.All)+len(conditions.Any) > 0 {
		after = plan.Value(written)
	}
	step := plan.Edit(c.Meta)
	step.Summary = summary
	step.Set(document, conditionsPath, after)
	return step, nil
}
