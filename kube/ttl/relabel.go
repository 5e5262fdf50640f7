package ttl

import (
	"errors"
	"fmt"
	"time"

	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

var errTerminating = errors.New("it is already being deleted, and no TTL can stop that")

// Extend moves the deadline later: by a duration from the deadline, or from now
// if that has passed, or to a given time.
func Extend(object *Object, when When, now time.Time) (plan.Step, error) {
	switch {
	case object.Deleting:
		return plan.Step{}, errTerminating
	case !object.Labelled:
		return plan.Step{}, errors.New("it has no TTL to extend: set one instead")
	case !object.Valid:
		return plan.Step{}, fmt.Errorf("its TTL %q is invalid, so it has no deadline to extend: set a TTL instead", object.Value)
	case when.By == 0 && when.At.After(now) && !when.At.After(object.Deadline):
		return plan.Step{}, fmt.Errorf("%s is not after its deadline, %s: set the TTL to shorten it",
			words.Stamp(when.At), words.Stamp(object.Deadline))
	}
	from := now
	if object.Deadline.After(now) {
		from = object.Deadline
	}
	return relabel(object, when.From(from), now)
}

// Set gives the object a deadline counted from now.
func Set(object *Object, when When, now time.Time) (plan.Step, error) {
	if object.Deleting {
		return plan.Step{}, errTerminating
	}
	return relabel(object, when.From(now), now)
}

// Remove takes the label off.
func Remove(object *Object, now time.Time) (plan.Step, error) {
	switch {
	case object.Deleting:
		return plan.Step{}, errTerminating
	case !object.Labelled:
		return plan.Step{}, errors.New("it has no TTL")
	}
	step := labelStep(object)
	step.Summary = object.describe(now) + " → no TTL"
	return step, nil
}

// From is the moment meant, when a duration is counted from start.
func (w When) From(start time.Time) time.Time {
	if w.By == 0 {
		return w.At
	}
	return start.Add(w.By)
}

// relabel always writes an absolute time: a duration would count from creation
// and could delete the object at once.
func relabel(object *Object, deadline, now time.Time) (plan.Step, error) {
	after := Read(Format(deadline), object.Created)
	switch {
	case !deadline.After(now):
		return plan.Step{}, fmt.Errorf("%s is in the past, so Kyverno would delete it at once: type a later time, "+
			"or a duration such as 2h", words.Stamp(deadline))
	case !after.Valid:
		return plan.Step{}, errors.New("the deadline would overflow the year 9999: remove the TTL instead")
	}
	step := labelStep(object)
	step.Changes[0].After = plan.Value(after.Value)
	step.ValidUntil = after.Deadline
	step.Summary = object.describe(now) + " → " + after.describe(now)
	return step, nil
}

// Restore checks and describes a step that puts an earlier label back, or takes it off when there was none.
func Restore(step *plan.Step, object *Object, value *string, now time.Time) error {
	var old Reading
	if value != nil {
		old = Read(*value, object.Created)
	}
	if old.Valid && !old.Deadline.After(now) {
		return fmt.Errorf("the old TTL %q has run out, so putting it back would delete the object", old.Value)
	}
	step.ValidUntil, step.Summary = old.Deadline, object.describe(now)+" → "+old.describe(now)
	return nil
}

func labelStep(object *Object) plan.Step {
	step := plan.Step{Verb: plan.Patch, Object: object.Ref, Manager: object.Manager, Changes: []plan.Change{{Path: LabelPath}}}
	if object.Labelled {
		step.Changes[0].Before = plan.Value(object.Value)
		return step
	}
	// A patch cannot test that a label is still absent, so any change voids this one.
	step.ResourceVersion = object.ResourceVersion
	if len(object.Labels) == 0 {
		step.Parents = []string{"/metadata/labels"}
	}
	return step
}

func (r Reading) describe(now time.Time) string {
	switch {
	case !r.Valid:
		return "no deadline"
	case now.After(r.Deadline):
		return words.Span(now.Sub(r.Deadline)) + " overdue"
	}
	return fmt.Sprintf("%s left (%s)", words.Span(r.Deadline.Sub(now).Round(time.Second)), words.Stamp(r.Deadline))
}
