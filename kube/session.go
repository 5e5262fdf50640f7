// Package kube connects to a cluster, turns what it reads into snapshots, and applies plans.
package kube

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/apply"
	"github.com/kytop/kytop/kube/internal/collect"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/journal"
	"github.com/kytop/kytop/kube/internal/planner"
	"github.com/kytop/kytop/kube/internal/state"
)

// Options says what to connect to and what to read.
type Options struct {
	Config *rest.Config
	// Context and User are the kubeconfig's names for them.
	Context, User string
	// Home is the namespace for names given without one, and the one read when all are forbidden.
	Home string
	// Only narrows reports and TTLs to one namespace, to spare a large cluster.
	Only             string
	KyvernoNamespace string
	// ReadOnly, if not empty, is why no write may leave the process.
	ReadOnly string
	Feeds    state.Feed
	// Labels reads, with the reports, the labels of the workloads that they are about.
	Labels bool
	// Once reads everything one time and watches nothing.
	Once bool
	// CountsOnly, with Once, keeps of reports only the sums for each policy.
	CountsOnly bool
	// Unattended runs a credential plugin with no terminal. One that then fails ends the session with ErrNeedsPerson.
	Unattended bool
	// Keyring, if set, spares a context's later sessions another run of its credential plugin.
	Keyring *Keyring
	// Probing says when a dry run is sent to see whether Kyverno's webhooks answer.
	Probing state.Probing
	// Measuring says how Traffic and Callers are read.
	Measuring state.Measuring
	// Journal is the file that records writes. Without one they are kept in memory.
	Journal string
	// Alongside, if set, runs for as long as the session does.
	Alongside func(context.Context)
}

// Session is one connection to one cluster.
type Session struct {
	options Options
	cluster state.Cluster
	env     *feed.Env
	client  *api.Client
	journal *journal.Journal
	feeds   atomic.Uint32
	labels  atomic.Bool
	latest  atomic.Pointer[state.Snapshot]
	updates chan struct{}
	prober  *collect.Prober
	applier *apply.Applier
	planner *planner.Planner
}

// Connect returns at once. Everything that needs the server happens in the background.
func Connect(ctx context.Context, options Options) (*Session, error) {
	cluster, err := identify(options)
	if err != nil {
		return nil, err
	}
	client, err := api.New(options.Config, options.ReadOnly != "")
	if err != nil {
		return nil, err
	}
	if plugin := client.Credentials; plugin != nil {
		plugin.Unattended = options.Unattended
		plugin.Share(options.Keyring, options.Context+" "+cluster.ID)
	}
	return newSession(feed.NewEnv(ctx, client, options.Once), cluster, options), nil
}

// Keyring holds credentials in memory. Its zero value is empty.
type Keyring = api.Keyring

// ErrNeedsPerson is why an unattended session ends whose credential plugin would have to ask someone.
var ErrNeedsPerson = api.ErrNeedsPerson

// Nowhere is a read-only session on no cluster, for a screen that is about several. It must not be started.
func Nowhere(ctx context.Context) *Session {
	const reason = "the fleet view"
	return newSession(feed.NewEnv(ctx, api.Nowhere(), true), state.Cluster{ReadOnly: reason}, Options{ReadOnly: reason})
}

func newSession(env *feed.Env, cluster state.Cluster, options Options) *Session {
	s := &Session{
		options: options, cluster: cluster, env: env, client: env.Client,
		journal: &journal.Journal{Path: options.Journal},
		updates: make(chan struct{}, 1),
		prober:  collect.NewProber(env.Client),
	}
	s.planner = &planner.Planner{
		Env:              env,
		Cluster:          cluster,
		Journal:          s.journal,
		KyvernoNamespace: options.KyvernoNamespace,
		Snapshot:         s.Snapshot,
		Fresh:            s.fresh,
	}
	s.applier = &apply.Applier{
		Env:      env,
		Cluster:  cluster,
		Journal:  s.journal,
		User:     options.User,
		Snapshot: s.Snapshot,
		Fresh:    s.fresh,
		Watch:    s.watch,
		TakeBack: s.planner.TakeBack,
		Rights:   feed.NewReviews(env),
	}
	s.feeds.Store(uint32(options.Feeds))
	s.labels.Store(options.Labels)
	s.latest.Store(state.New(cluster))
	return s
}

func identify(options Options) (state.Cluster, error) {
	config := rest.CopyConfig(options.Config)
	base, _, err := rest.DefaultServerUrlFor(config)
	if err = errors.Join(err, rest.LoadTLSFiles(config)); err != nil {
		return state.Cluster{}, err
	}
	server := (&url.URL{Scheme: base.Scheme, Host: strings.ToLower(base.Host), Path: strings.TrimSuffix(base.Path, "/")}).String()
	// Line endings and wrapping of the PEM text do not make another CA.
	sum := sha256.Sum256([]byte(server + "\n" + strings.Join(strings.Fields(string(config.CAData)), "")))
	return state.Cluster{
		Context:  options.Context,
		Server:   server,
		Home:     options.Home,
		ReadOnly: options.ReadOnly,
		ID:       fmt.Sprintf("%x", sum[:8]),
		As:       config.Impersonate.UserName,
	}, nil
}

// Start begins reading. If terminal is set, a credential plugin runs inside it.
func (s *Session) Start(terminal func(run func() error) error) {
	if plugin := s.client.Credentials; plugin != nil && terminal != nil {
		plugin.Terminal.Store(&terminal)
	}
	s.env.Go(s.env.Link.Run)
	s.env.Go(s.publish)
	if work := s.options.Alongside; work != nil && !s.options.Once {
		s.env.Go(func() { work(s.env.Context()) })
	}
}

// Authenticate runs the credential plugin, if there is one, while the terminal is still free.
func (s *Session) Authenticate() error { return s.client.Credentials.Ready(s.env.Context()) }

// Close stops every watch and waits for them.
func (s *Session) Close() {
	s.env.Close()
	s.client.DropConnections()
}

// Read changes what the session reads.
func (s *Session) Read(feeds state.Feed) {
	if s.feeds.Swap(uint32(feeds)) != uint32(feeds) {
		feed.Signal(s.env.Changed)
	}
}

// ReadLabels changes Options.Labels.
func (s *Session) ReadLabels(wanted bool) {
	if s.labels.Swap(wanted) != wanted {
		feed.Signal(s.env.Changed)
	}
}

// Now is the time on the API server's clock.
func (s *Session) Now() time.Time { return s.client.Clock.Now() }

// Snapshot is the latest one. There always is one.
func (s *Session) Snapshot() *state.Snapshot { return s.latest.Load() }

// Next waits for a newer snapshot. An error means that the session has ended.
func (s *Session) Next() (*state.Snapshot, error) {
	select {
	case <-s.updates:
		return s.Snapshot(), nil
	case <-s.env.Context().Done():
	}
	cause := context.Cause(s.env.Context())
	if _, never := errors.AsType[feed.Unreachable](cause); never {
		return nil, &ConnectError{fmt.Errorf("cannot reach %s (context %q): %w", s.cluster.Server, s.cluster.Context, cause)}
	}
	return nil, cause
}

// Settled waits until every source has loaded or failed.
func (s *Session) Settled() (*state.Snapshot, error) {
	// A session that reads once makes no snapshot after the settled one, which Next may have returned already.
	if latest := s.Snapshot(); s.options.Once && state.Settled(latest) {
		return latest, nil
	}
	for {
		snapshot, err := s.Next()
		if err != nil || state.Settled(snapshot) {
			return snapshot, err
		}
	}
}

// ConnectError means that there is no cluster to talk to.
type ConnectError struct{ Cause error }

func (e *ConnectError) Error() string { return e.Cause.Error() }
func (e *ConnectError) Unwrap() error { return e.Cause }
