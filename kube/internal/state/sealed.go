package state

import (
	"reflect"
	"slices"
	"sync"

	"k8s.io/utils/lru"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/policy"
)

// sealed remembers costly judgements of one snapshot. They do not hold for a copy of it, which may have been altered.
type sealed struct {
	snapshot   *Snapshot
	inert      sync.Map
	rivals     sync.Map
	findGuards sync.Once
	guarding   guarding
	routing    *Routing
}

// Routing remembers the matcher's answers that each screen asks for again. It lasts from one snapshot to the next while its grounds do.
type Routing struct {
	grounds  routingGrounds
	catalog  *api.Catalog
	excluded sync.Map
	unjudged *lru.Cache
}

// unjudgedKept is enough for the rows that a pane measures and for many screens of them.
const unjudgedKept = 2000

// routingGrounds is all, beside the catalog, that decides whether admission sends a namespace's requests to a rule.
type routingGrounds struct {
	Configurations []*admission.Configuration
	Exclusions     []admission.Exclusion
	Policies       []*policy.Policy
	Controllers    []*admission.Controller
	Config         *admission.Config
	Release        release.Release
	Frozen         string

	WebhooksKnown, NamespacesLive bool
}

// Seal marks a snapshot as made. It takes what it returned for the one before, or nil.
func Seal(s *Snapshot, last *Routing) *Routing {
	grounds := routingGrounds{
		Configurations: s.Configurations, Exclusions: s.Exclusions, Policies: s.Policies, Controllers: s.Install.Controllers,
		Config: s.Config, Release: ReleaseOf(s, admission.Admission), Frozen: s.WebhooksFrozen(),
		WebhooksKnown: Known(s, Webhooks), NamespacesLive: s.Live(Namespaces),
	}
	// The answers are kept by the policies' addresses. What the snapshots share is not compared further.
	if last == nil || last.catalog != s.basis.Catalog || !slices.Equal(last.grounds.Policies, s.Policies) || !reflect.DeepEqual(last.grounds, grounds) {
		last = &Routing{grounds: grounds, catalog: s.basis.Catalog, unjudged: lru.New(unjudgedKept)}
	}
	s.basis.sealed = &sealed{snapshot: s, routing: last}
	return last
}

// memory is nil for a snapshot that is still being made, and for a copy.
func (s *Snapshot) memory() *sealed {
	if s.basis.sealed == nil || s.basis.sealed.snapshot != s {
		return nil
	}
	return s.basis.sealed
}

// remember works out an answer once for each key.
func remember[K comparable, V any](answers *sync.Map, key K, work func() V) V {
	answer, known := answers.Load(key)
	if !known {
		answer = work()
		answers.Store(key, answer)
	}
	return answer.(V)
}
