package state

import (
	"slices"
	"time"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// ObjectKey names an object as reports do.
type ObjectKey struct{ namespace, kind, name string }

// KeyOf leaves out the API version, in which reports and lists may differ.
func KeyOf(object *plan.Ref) ObjectKey {
	return ObjectKey{namespace: object.Namespace, kind: object.Kind, name: object.Name}
}

// Existing is what an impact needs to know of an object that reports do not hold.
type Existing struct {
	plan.Ref
	Labels  map[string]string
	Created time.Time
}

// Inventory is the objects of the types that a policy judges.
type Inventory struct {
	Objects map[ObjectKey]*Existing
	// Unread says why a type could not be listed.
	Unread map[string]string
}

func (i *Inventory) labelsOf(object plan.Ref) (labels map[string]string, known bool) {
	if i == nil || i.Objects[KeyOf(&object)] == nil {
		return nil, false
	}
	return i.Objects[KeyOf(&object)].Labels, true
}

// JudgedTypes lists what a rule selects, with the controllers that autogen adds.
func JudgedTypes(s *Snapshot, rule policy.Rule) []api.Resource {
	targets := slices.Clone(rule.Targets)
	for _, kind := range rule.Scope.Controllers {
		// These are rare, and their Pods are listed anyway.
		if kind != "ReplicationController" {
			targets = append(targets, match.Target{Kind: kind})
		}
	}
	return s.basis.Catalog.Selected(targets)
}
