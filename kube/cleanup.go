package kube

import (
	"context"

	"github.com/kytop/kytop/kube/backup"
	"github.com/kytop/kytop/kube/internal/forecast"
	"github.com/kytop/kytop/kube/internal/preview"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

// A preview of cleanup policies: what is asked, the answer, one policy's run, and what that does with one object.
type (
	PreviewQuestion = forecast.Question
	Preview         = forecast.Answer
	CleanupRun      = preview.Run
	CleanupVerdict  = preview.Verdict
)

// The outcomes of a CleanupVerdict.
const (
	CleanupDeletes = preview.Deleted
	CleanupErrors  = preview.Errors
	CleanupUnknown = preview.Unknown
	CleanupKeeps   = preview.Kept
)

// PreviewFeeds are what a preview is worked out from, beside the objects.
const PreviewFeeds = forecast.Feeds

// DraftCleaners reads the cleanup policies among some manifests. One that names no namespace and needs one is put in home.
func DraftCleaners(entries []backup.Entry, home string) ([]*ttl.Cleaner, error) {
	return preview.Drafts(entries, home)
}

// PreviewCleanup reads the objects that cleanup policies list, and says what a run would do with each. It needs PreviewFeeds.
func (s *Session) PreviewCleanup(ctx context.Context, question PreviewQuestion) (Preview, error) {
	return forecast.Reader{Env: s.env, Snapshot: s.Snapshot()}.Runs(ctx, question)
}

// PlanPause makes a cleanup policy delete nothing until it is resumed.
func (s *Session) PlanPause(ctx context.Context, policy plan.Ref) (*plan.Plan, error) {
	return s.planner.Pause(ctx, policy)
}

// PlanResume ends a pause, and says first what the next run will delete.
func (s *Session) PlanResume(ctx context.Context, policy plan.Ref) (*plan.Plan, error) {
	return s.planner.Resume(ctx, policy)
}
