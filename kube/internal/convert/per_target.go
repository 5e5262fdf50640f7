package convert

import (
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
)

// reach is a target with the operations on it that matter.
type reach struct {
	target
	operations []string
}

// focused is the builder for some of its requests alone.
func (b builder) focused(on ...reach) builder {
	b.targets, b.operations = nil, nil
	for _, each := range on {
		b.targets = append(b.targets, each.target)
	}
	for _, operation := range []string{match.Create, match.Update, match.Delete, match.Connect} {
		if slices.ContainsFunc(on, func(each reach) bool { return slices.Contains(each.operations, operation) }) {
			b.operations = append(b.operations, operation)
		}
	}
	return b
}

// perTarget joins a condition that is worked out for each target by itself. It names targets only where those differ.
func (b builder) perTarget(reached []reach, condition func(builder) *c.Expr) *c.Expr {
	type group struct {
		condition *c.Expr
		targets   []target
	}
	var groups []group
	for _, each := range reached {
		own := condition(b.focused(each))
		i := slices.IndexFunc(groups, func(g group) bool { return c.Same(g.condition, own) })
		if i < 0 {
			i, groups = len(groups), append(groups, group{condition: own})
		}
		groups[i].targets = append(groups[i].targets, each.target)
	}
	if len(groups) == 0 {
		return c.False
	}
	// The largest group needs no test.
	slices.SortStableFunc(groups, func(a, b group) int { return len(b.targets) - len(a.targets) })
	all, joined := b.focused(reached...), groups[0].condition
	for _, g := range groups[1:] {
		others := lists.Without(all.targets, func(t target) bool { return slices.ContainsFunc(g.targets, t.is) })
		var tests []*c.Expr
		for _, each := range g.targets {
			tests = append(tests, all.isFor(each, others))
		}
		joined = c.If(c.Or(tests...), g.condition, joined)
	}
	return joined
}

// isFor tells the requests for one of the builder's targets from those for some others.
func (b builder) isFor(own target, others []target) *c.Expr {
	someOther := func(test func(target) bool) bool { return slices.ContainsFunc(others, test) }
	isKind := c.Equal(b.kind(), c.Text(own.Name))
	if !lists.All(b.targets, target.sendsOwnKind) {
		isKind = c.Equal(requestPart("resource", "resource").cel, c.Text(own.Resource))
	}
	onlyThisKind := lists.All(b.targets, func(t target) bool { return t.Name == own.Name })
	tests := []*c.Expr{c.Or(c.Bool(own.Name == everything || onlyThisKind), isKind)}
	if own.Group != everything && someOther(func(t target) bool { return (own.sharesKind(t) || t.Resource == own.Resource) && t.Group != own.Group }) {
		tests = append(tests, b.isInGroup(own))
	}
	if someOther(func(t target) bool { return own.sharesKind(t) && t.subresource != own.subresource }) {
		tests = append(tests, own.subresourceFits())
	}
	return c.And(tests...)
}

func (b builder) isInGroup(own target) *c.Expr {
	if b.owner == ofCleaner {
		return c.Equal(c.Field(celObject, "apiVersion"), c.Text(strings.TrimPrefix(own.Group+"/"+own.Versions[0], "/")))
	}
	return c.Equal(requestPart("resource", "group").cel, c.Text(own.Group))
}

// subresourceFits leaves out the Pod itself from Pod/*. The resource rule pods/* takes it, and Kyverno's cache of old policies does not.
func (t target) subresourceFits() *c.Expr {
	if t.subresource != everything {
		return c.Equal(subresource().cel, c.Text(t.subresource))
	}
	return c.Or(c.Bool(t.Name == everything), c.Compare(subresource().cel, "!=", c.Text("")))
}

// requestPart is a part of request.kind or request.resource, which every request has.
func requestPart(of, part string) value {
	return nonNull(wildcardFreeText, c.Field(c.Field(celRequest, of), part))
}
