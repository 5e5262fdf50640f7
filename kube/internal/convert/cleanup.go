package convert

import (
	"slices"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/match"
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
func (b builder) deleting(old *ttl.Cleaner, served []shape.Kind) deletingSpec {
	scope := old.Scope
	b.context = scope.Context
	var reached []reach
	for _, each := range b.resolve(scope.Match.Kinds(), served) {
		// A run lists one version of a kind.
		each.Versions = each.Versions[len(each.Versions)-1:]
		each.Namespaced = each.Namespaced || old.Namespace != ""
		if each.guessed || slices.Contains([]string{each.Group, each.Versions[0], each.Resource}, everything) || each.subresource != "" {
			b.unsupported("the kind %s, as a DeletingPolicy needs its exact group, version and resource: convert it against a cluster that has it", each.Name)
		}
		reached = append(reached, reach{target: each, operations: []string{match.Create}})
	}
	if len(reached) == 0 {
		b.unsupported("a cleanup policy that names no kind")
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
