package state

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/background"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/preview"
	"github.com/kytop/kytop/kube/internal/uses"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/rbac"
	"github.com/kytop/kytop/kube/report"
)

// Basis is what judgements rest on beside the snapshot's exported fields.
type Basis struct {
	// Sources has the states of each feed, and Others those of the sources that have no bit.
	Sources map[Feed][]feed.Status
	Others  map[Source][]feed.Status
	Catalog *api.Catalog
	// CatalogErr is why there is no catalog.
	CatalogErr error
	// Heard is when the server last answered.
	Heard time.Time
	// Settled means that every source has loaded or failed.
	Settled bool
	// Whole means that reading was not narrowed to one namespace.
	Whole bool
	// KyvernoNamespaces are all that are known to hold Kyverno.
	KyvernoNamespaces []string
	// Runs are the next runs of the cleanup policies, as far as they have been worked out.
	Runs []*preview.Run
	// Documents has the objects with a TTL that were read whole, by UID.
	Documents map[string]*Document
	Probe     Probe
	Work      background.Work
	Metering  Metering
	// ContextEntries are whole only if their Source has no problem.
	ContextEntries []*uses.Entry
	Ungenerated    []Ungenerated
	// Stuck has, by namespace, the workloads with a ReplicaSet that fails to create Pods.
	Stuck map[string][]plan.Ref
	// Labels are read only while something groups or filters by one.
	Labels *Labels
	// Inventory is read only for an impact.
	Inventory *Inventory
	Roles     []*rbac.Object
	Grants    map[GrantKey]Grant

	sealed *sealed
}

// New is a snapshot in which nothing has been read.
func New(cluster Cluster) *Snapshot {
	return &Snapshot{
		Cluster: cluster,
		Config:  &admission.Config{},
		Reports: &report.Index{},
		basis:   Basis{Sources: map[Feed][]feed.Status{}, Others: map[Source][]feed.Status{}, Grants: map[GrantKey]Grant{}},
	}
}

// BasisOf is for package collect, which may write to it while the snapshot is being made.
func BasisOf(s *Snapshot) *Basis { return &s.basis }

// CatalogOf is nil until discovery has succeeded. A nil catalog finds nothing.
func CatalogOf(s *Snapshot) *api.Catalog { return s.basis.Catalog }

// Undiscovered is the error of a discovery that has failed, or nil.
func Undiscovered(s *Snapshot) error {
	if s.basis.CatalogErr == nil {
		return nil
	}
	return fmt.Errorf("discovery failed: %w", s.basis.CatalogErr)
}

// Settled reports whether every source has loaded or failed.
func Settled(s *Snapshot) bool { return s.basis.Settled }

// Heard reports whether the server has answered at all.
func Heard(s *Snapshot) bool { return !s.basis.Heard.IsZero() }

// LatestProbe is what the last dry run through the webhooks showed.
func LatestProbe(s *Snapshot) Probe { return s.basis.Probe }

// HoldsKyverno reports whether a namespace is known to hold an installation.
func HoldsKyverno(s *Snapshot, namespace string) bool {
	return slices.Contains(s.basis.KyvernoNamespaces, namespace)
}

// Reviewed reports whether the server has been asked about a grant.
func Reviewed(s *Snapshot, key GrantKey) bool {
	_, asked := s.basis.Grants[key]
	return asked
}

// WithInventory is a copy of a snapshot that has some objects too.
func WithInventory(s *Snapshot, inventory *Inventory) *Snapshot {
	copied := new(*s)
	copied.basis.Inventory = inventory
	return copied
}

// WithEvaluations is a copy of a snapshot that has an inventory, with kytop's own findings on some rules.
func WithEvaluations(s *Snapshot, evaluations map[string]*Evaluation) *Snapshot {
	inventory := *s.basis.Inventory
	inventory.Evaluations = evaluations
	return WithInventory(s, &inventory)
}

// Detached is a copy of a snapshot that is still being made, for another goroutine. It has what a probe and a forecast read.
func Detached(s *Snapshot) *Snapshot {
	copied := New(s.Cluster)
	copied.Offline, copied.Install, copied.Config = s.Offline, s.Install, s.Config
	copied.Webhooks, copied.Exclusions, copied.Failures = slices.Clone(s.Webhooks), s.Exclusions, s.Failures
	copied.Policies, copied.Exceptions, copied.Cleaners = s.Policies, s.Exceptions, s.Cleaners
	copied.basis.Sources = maps.Clone(s.basis.Sources)
	copied.basis.Catalog, copied.basis.CatalogErr = s.basis.Catalog, s.basis.CatalogErr
	Seal(copied, nil)
	return copied
}
