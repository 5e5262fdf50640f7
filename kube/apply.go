package kube

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"k8s.io/client-go/util/workqueue"

	"github.com/kytop/kytop/kube/internal/journal"
	"github.com/kytop/kytop/kube/plan"
)

// Review is a plan after its server dry run. Only a Review can be applied.
type Review struct {
	*plan.Plan
	// Rehearsal has the dry run's outcome for each step.
	Rehearsal []plan.Outcome
	session   *Session
}

// Passed counts the steps that the server would take.
func (r *Review) Passed() int {
	passed := 0
	for _, outcome := range r.Rehearsal {
		if outcome.Status == plan.Done {
			passed++
		}
	}
	return passed
}

const requestsInFlight = 8

// inParallel runs work for each index, a few at a time.
func (s *Session) inParallel(ctx context.Context, count int, work func(i int)) {
	workqueue.ParallelizeUntil(ctx, requestsInFlight, count, func(i int) {
		defer s.env.Recover()
		work(i)
	})
}

// Rehearse dry-runs each step on the server. Progress, if set, is told how many are done.
func (s *Session) Rehearse(ctx context.Context, p *plan.Plan, progress func(done, of int)) (*Review, error) {
	review := &Review{Plan: p, Rehearsal: make([]plan.Outcome, len(p.Steps)), session: s}
	var done atomic.Int64
	s.inParallel(ctx, len(p.Steps), func(i int) {
		review.Rehearsal[i] = s.send(ctx, p.Steps[i], true)
		if progress != nil {
			progress(int(done.Add(1)), len(p.Steps))
		}
	})
	return review, ctx.Err()
}

// Apply sends the steps that passed their dry run, in order, and returns an outcome for every step.
// One failure does not stop the rest. Cancelling stops before the next step, never within one.
func (r *Review) Apply(ctx context.Context, progress func(done, of int)) ([]plan.Outcome, error) {
	s := r.session
	if reason := s.cluster.ReadOnly; reason != "" {
		return nil, fmt.Errorf("read-only (%s)", reason)
	}
	if offline := s.Snapshot().Offline; offline != "" && !r.Fresh {
		return nil, errors.New("nothing was changed, because the data is stale: " + offline)
	}
	line := journal.Line{
		Plan: strings.ToLower(rand.Text()[:8]), Title: r.Title, Undoes: r.Undoes,
		Cluster: s.cluster.ID, Server: s.cluster.Server, Context: s.cluster.Context,
		User: cmp.Or(s.client.WhoAmI(ctx), s.options.User),
	}
	record := func(index int, outcome plan.Outcome) error {
		line.Time, line.Index, line.Step, line.Command = s.Now(), index, outcome.Step, r.Steps[index].Kubectl(s.cluster.Context)
		line.Outcome, line.Detail = outcome.Status, outcome.Detail
		return s.journal.Append(line)
	}
	outcomes := make([]plan.Outcome, len(r.Steps))
	for i, step := range r.Steps {
		outcomes[i] = r.Rehearsal[i]
		if outcomes[i].Status != plan.Done {
			continue
		}
		if ctx.Err() != nil {
			outcomes[i] = plan.Outcome{Step: step, Status: plan.Cancelled, Detail: "not sent"}
			continue
		}
		// The intent goes first, so that a crash loses no record of a write.
		if err := record(i, plan.Outcome{Step: step, Status: plan.Pending}); err != nil {
			outcomes[i] = plan.Outcome{Step: step, Status: plan.Failed, Detail: "not sent, because the journal cannot be written: " + err.Error()}
			continue
		}
		s.applied.forget(step.Object)
		outcomes[i] = s.send(context.WithoutCancel(ctx), step, false)
		s.applied.remember(outcomes[i])
		if err := record(i, outcomes[i]); err != nil {
			outcomes[i].Warnings = append(outcomes[i].Warnings, "the outcome is not in the journal: "+err.Error())
		}
		if progress != nil {
			progress(i+1, len(r.Steps))
		}
	}
	return outcomes, nil
}
