package kube

import (
	"slices"
	"time"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// objectKey names an object as reports do.
type objectKey struct{ namespace, kind, name string }

func keyOf(object *plan.Ref) objectKey {
	return objectKey{namespace: object.Namespace, kind: object.Kind, name: object.Name}
}

// existing is what an impact needs to know of an object that reports do not hold.
type existing struct {
	plan.Ref
	labels  map[string]string
	created time.Time
}

// inventory is the objects of the types that a policy judges.
type inventory struct {
	objects map[objectKey]*existing
	// unread says why a type could not be listed.
	unread map[string]string
}

func (i *inventory) labelsOf(object plan.Ref) (labels map[string]string, known bool) {
	if i == nil || i.objects[keyOf(&object)] == nil {
		return nil, false
	}
	return i.objects[keyOf(&object)].labels, true
}

// judgedTypes lists what a rule selects, with the controllers that autogen adds.
func (s *Snapshot) judgedTypes(rule policy.Rule) []api.Resource {
	targets := slices.Clone(rule.Targets)
	for _, kind := range rule.Scope.Controllers {
		// These are rare, and their Pods are listed anyway.
		if kind != "ReplicationController" {
			targets = append(targets, match.Target{Kind: kind})
		}
	}
	return s.catalog.Selected(targets)
}
