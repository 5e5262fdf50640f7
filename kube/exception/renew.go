package exception

import (
	"errors"
	"fmt"
	"time"

	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

// Renew moves the exception's end, which is its TTL, its expiresAt or both, to a later time.
func (e *Exception) Renew(when ttl.When, now time.Time) (step plan.Step, err error) {
	until, end := when.From(now).Truncate(time.Second), e.end()
	switch {
	case end.IsZero():
		return step, errors.New("it never expires. To give it an end, use kytop ttl set")
	case !until.After(end), !until.After(now):
		return step, fmt.Errorf("it lasts until %s, and a renewal must end after that and after now", words.Stamp(end))
	case e.Valid && until.After(e.Deadline):
		step, err = ttl.Set(e.Object, ttl.When{At: until}, now)
	default:
		step = plan.Edit(e.Meta)
		step.Summary = "expiresAt " + words.Stamp(e.ExpiresAt) + " → " + words.Stamp(until)
	}
	if !e.ExpiresAt.IsZero() && until.After(e.ExpiresAt) {
		step.Changes = append(step.Changes, plan.Change{Path: "/spec/expiresAt", Before: plan.Value(e.ExpiresAt), After: plan.Value(until.UTC())})
	}
	return step, err
}

// end is the earlier of its two deadlines, or zero.
func (e *Exception) end() time.Time {
	if e.Valid && (e.ExpiresAt.IsZero() || e.Deadline.Before(e.ExpiresAt)) {
		return e.Deadline
	}
	return e.ExpiresAt
}
