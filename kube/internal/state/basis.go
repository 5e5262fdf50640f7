package state

import (
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/background"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/rbac"
	"github.com/kytop/kytop/kube/report"
	"github.com/kytop/kytop/kube/ttl"
)

// Basis is what judgements rest on beside the snapshot's exported fields.
type Basis struct {
	Sources map[Feed][]feed.Status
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
	// Selected has what each cleanup policy could delete, where that has been counted.
	Selected map[*ttl.Cleaner]Selection
	Probe    Probe
	Work     background.Work
	// Inventory is read only for an impact.
	Inventory *Inventory
	Roles     []*rbac.Object
	Grants    map[GrantKey]Grant
}

// New is a snapshot in which nothing has been read.
func New(cluster Cluster) *Snapshot {
	return &Snapshot{
		Cluster: cluster,
		Config:  &admission.Config{},
		Reports: &report.Index{},
		basis:   Basis{Sources: map[Feed][]feed.Status{}, Grants: map[GrantKey]Grant{}},
	}
}

// BasisOf may be written to only while the snapshot is being made.
func BasisOf(s *Snapshot) *Basis { return &s.basis }
