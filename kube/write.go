package kube

import (
	"context"

	"github.com/kytop/kytop/kube/internal/apply"
	"github.com/kytop/kytop/kube/plan"
)

// Review is a plan after its server dry run. Only a Review can be applied.
type Review = apply.Review

// Rehearse dry-runs each step on the server. Progress, if set, is told how many are done.
func (s *Session) Rehearse(ctx context.Context, p *plan.Plan, progress func(done, of int)) (*Review, error) {
	return s.applier.Rehearse(ctx, p, progress)
}

// Recreated waits a moment, and names the removed configurations that have come back.
func (s *Session) Recreated(ctx context.Context, outcomes []plan.Outcome) []string {
	return s.applier.Recreated(ctx, outcomes)
}

// Unwritable says why a write to an object is not possible now, or is empty. It never waits:
// rights not yet known count as given, and the dry run has the last word.
func (s *Session) Unwritable(verb plan.Verb, object plan.Ref) string {
	return s.applier.Unwritable(verb, object)
}

// Forbidden names the right that the user is known to lack for a write, or is empty.
func (s *Session) Forbidden(verb plan.Verb, object plan.Ref) string {
	return s.applier.Forbidden(verb, object)
}
