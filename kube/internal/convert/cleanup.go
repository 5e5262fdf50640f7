package convert

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/kytop/kytop/kube/internal/api"
	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/preview"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/shape"
	"github.com/kytop/kytop/kube/ttl"
)

type deletingSpec struct {
	Schedule                  string             `json:"schedule"`
	DeletionPropagationPolicy string             `json:"deletionPropagationPolicy,omitempty"`
	MatchConstraints          constraints        `json:"matchConstraints"`
	Conditions                []match.Expression `json:"conditions,omitempty"`
}

// pausedCondition is how kytop pauses a DeletingPolicy.
var pausedCondition = match.Expression{Name: "kytop-paused", Expression: "false"}

// deleting converts a cleanup policy. An object on which a condition ends in an error is kept, as it was.
func (b builder) deleting(old *ttl.Cleaner, catalog *api.Catalog) deletingSpec {
	scope := old.Scope
	b.context = scope.Context
	var reached []reach
	for _, kind := range b.listedKinds(old, catalog) {
		reached = append(reached, reach{target: target{Kind: kind}, operations: []string{match.Create}})
	}
	if len(reached) == 0 {
		b.unsupported("a cleanup policy that lists nothing")
		return deletingSpec{}
	}
	spec := deletingSpec{
		Schedule:                  old.Schedule,
		DeletionPropagationPolicy: old.Propagation,
		MatchConstraints:          constraints{ResourceRules: resourceRules(reached, ofCleaner)},
	}
	if old.Paused {
		spec.Conditions = append(spec.Conditions, pausedCondition)
	}
	selected := b.perTarget(reached, func(b builder) *c.Expr { return b.selected(scope.Match, scope.Exclude) })
	due := b.focused(reached...).conditions(scope.Comparisons).yes
	for i, condition := range []*c.Expr{c.And(c.Bool(!scope.ExcludesAll), selected), due} {
		if overCostLimit(condition) {
			b.differs("It searches data or annotations, which can be long enough to exceed CEL's cost limit. The new policy keeps such an object.")
		}
		if condition.Count(celNamespace) > 0 {
			b.needs(release.DeletingLacksNamespace, b.release)
		}
		if condition != c.True {
			spec.Conditions = append(spec.Conditions, match.Expression{Name: []string{"selected", "due"}[i], Expression: asCondition(condition).String()})
		}
	}
	if b.obstacle == "" {
		(&compiler{remarks: b.remarks, release: b.release}).conditions(spec.Conditions)
	}
	return spec
}

// listedKinds are those that a run of the old policy lists, each in one version. The preview goes by the same listings.
func (b builder) listedKinds(old *ttl.Cleaner, catalog *api.Catalog) (kinds []shape.Kind) {
	listings := preview.Listings(old, cmp.Or(catalog, builtinCatalog()))
	for _, each := range listings {
		switch {
		case each.Unread != "":
			b.unsupported("a cleanup policy whose kinds cannot be told: %s", each.Unread)
		case each.Empty != "" && catalog == nil:
			b.unsupported("a kind that may be served only by a cluster, as a DeletingPolicy needs its exact group, version and resource: " +
				"convert it against one")
		case each.Empty != "" && len(listings) == 1:
			b.unsupported("a cleanup policy that lists nothing: %s", each.Empty)
		case each.Empty != "":
			b.note("The new policy leaves out what the old one does not list: %s.", each.Empty)
		case each.InTwoVersions():
			b.unsupported("the kind %s in several versions", each.Type.Kind)
		default:
			of := each.Type
			kinds = append(kinds, shape.Kind{
				Group: of.Group(), Name: of.Kind, Resource: of.Resource, Versions: []string{path.Base(of.APIVersion)}, Namespaced: of.Namespaced,
			})
		}
	}
	return kinds
}

// builtinCatalog stands for a cluster where there is none. A server prefers the newest version of each kind.
var builtinCatalog = sync.OnceValue(func() *api.Catalog {
	var served []api.Resource
	for _, kind := range shape.Builtin() {
		for _, version := range slices.Backward(kind.Versions) {
			served = append(served, api.Builtin(strings.TrimPrefix(kind.Group+"/"+version, "/"), kind.Name, kind.Resource, kind.Namespaced))
		}
	}
	return api.CatalogOf(served)
})
