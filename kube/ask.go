package kube

import (
	"context"

	"github.com/kytop/kytop/kube/backup"
	"github.com/kytop/kytop/kube/internal/ask"
	"github.com/kytop/kytop/kube/internal/dryrun"
	"github.com/kytop/kytop/kube/internal/harmless"
	"github.com/kytop/kytop/kube/internal/scan"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/report"
)

// A request to be explained, and the answer. Their fields are documented in kube/internal/ask.
type (
	Question      = ask.Question
	Explanation   = ask.Explanation
	Applicability = state.Applicability
)

// The cluster's answer to some dry runs, and to one of them.
type (
	Trial   = ask.Trial
	Attempt = dryrun.Attempt
)

// What to change for one violation, and what some files' policies would do.
type (
	Diagnosis = state.Diagnosis
	Outlook   = scan.Outlook
)

// The outcomes of an Attempt.
const (
	Admitted = dryrun.Admitted
	Denied   = dryrun.Denied
	Errored  = dryrun.Errored
)

// ErrNeverCreated is what TryAgain says of an object that does not exist.
var ErrNeverCreated = ask.ErrNeverCreated

func (s *Session) asker() ask.Asker { return ask.Asker{Env: s.env, Snapshot: s.Snapshot()} }

// trier has a snapshot that tells which dry runs are harmless, whatever feeds the session reads.
func (s *Session) trier(ctx context.Context) ask.Asker {
	return ask.Asker{Env: s.env, Snapshot: s.Snapshot(), Sender: harmless.NewSender(ctx, s.client, s.Snapshot(), s.fresh)}
}

// Explain says of every rule whether it reaches a request. It needs ExplainFeeds, and Denials for an object that was never created.
func (s *Session) Explain(ctx context.Context, question Question) (Explanation, error) {
	return s.asker().Explain(ctx, question)
}

// Diagnose reads the objects of some violations anew, and says for each what to change.
func (s *Session) Diagnose(ctx context.Context, findings []*report.Finding) []Diagnosis {
	return s.asker().Diagnose(ctx, findings)
}

// Propose judges the cluster's objects by the policies and exceptions among some manifests, and installs nothing. It needs ImpactFeeds.
// Progress, if set, is told how many objects have been judged, and of which type the last was.
func (s *Session) Propose(ctx context.Context, entries []backup.Entry, progress func(judged int, resource string)) (Outlook, error) {
	return scan.Propose(ctx, s.client, s.Snapshot(), entries, progress)
}

// Try sends each manifest, and each workload's Pod, as a dry run. With TryFeeds it also says what that does not prove,
// and with Exceptions too what policies in Audit would report.
func (s *Session) Try(ctx context.Context, entries []backup.Entry) (Trial, error) {
	return s.trier(ctx).Try(ctx, entries)
}

// TryAgain sends an object that exists, and its Pod, as a dry run of making it anew.
func (s *Session) TryAgain(ctx context.Context, object plan.Ref) (Trial, error) {
	return s.trier(ctx).TryAgain(ctx, object)
}
