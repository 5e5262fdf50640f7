package kube

import (
	"context"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/collect"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/journal"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/ttl"
)

// Backup is what a backup holds.
type Backup = collect.Backup

// ReadBackup reads every user-authored Kyverno object. If any type is unreadable there is no backup.
func (s *Session) ReadBackup(ctx context.Context, namespace string) (Backup, error) {
	return collect.ReadBackup(ctx, s.client, s.Snapshot(), namespace)
}

// ReadYAML reads an object as it is now, with secret values masked.
func (s *Session) ReadYAML(ctx context.Context, object plan.Ref) (string, error) {
	return collect.ReadYAML(ctx, s.client, s.Snapshot(), object)
}

// FollowLogs passes on a Kyverno pod's log lines until it ends or the context does.
func (s *Session) FollowLogs(ctx context.Context, pod *admission.Pod, previous bool, line func(string)) error {
	return collect.FollowLogs(ctx, s.client, pod, previous, line)
}

// Probe sends a dry run through the webhooks now, unless one was sent in the last ten seconds, and says what it showed.
func (s *Session) Probe(ctx context.Context) string {
	defer feed.Signal(s.env.Changed)
	return s.prober.Prove(ctx, *s.Snapshot(), s.options.Probing)
}

// ReadHistory makes a snapshot that holds only the journal, so that history needs no cluster.
func ReadHistory(path string) *state.Snapshot {
	snapshot := state.New(state.Cluster{})
	file := &journal.Journal{Path: path}
	state.SetHistory(snapshot, state.JournalOf(file.Read()))
	return snapshot
}

// fresh reads the feeds directly, now. It is for plans that must be right when the watches cannot be trusted.
// Asking for Proof then sends a probe even where nothing is in doubt.
func (s *Session) fresh(ctx context.Context, feeds state.Feed) (*state.Snapshot, error) {
	options := s.options
	options.Feeds, options.Once = feeds, true
	if options.Probing == state.ProbeInDoubt {
		options.Probing = state.ProbeAlways
	}
	direct := newSession(feed.NewEnv(ctx, s.client, true), s.cluster, options)
	direct.prober = s.prober
	defer direct.env.Close()
	direct.Start(nil)
	return direct.Settled()
}

// watch follows the feeds until the context ends, whatever the session itself reads.
func (s *Session) watch(ctx context.Context, feeds state.Feed) func() *state.Snapshot {
	options := s.options
	options.Feeds, options.Once, options.Alongside = feeds, false, nil
	watching := newSession(feed.NewEnv(ctx, s.client, false), s.cluster, options)
	watching.prober = s.prober
	watching.Start(nil)
	return watching.Snapshot
}

// ReadTTL reads an object's metadata afresh, whether or not it has a TTL.
func (s *Session) ReadTTL(ctx context.Context, object plan.Ref) (*ttl.Object, error) {
	return s.planner.ReadTTL(ctx, object)
}

// WithObjects is the latest snapshot together with the objects that a policy judges, read now. Reports alone
// cannot tell whether a scan is whole or what an object's labels are, so an impact is surer with them.
func (s *Session) WithObjects(ctx context.Context, p *policy.Policy) *Snapshot {
	return s.planner.WithObjects(ctx, p)
}
