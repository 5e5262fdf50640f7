package convert

import (
	"slices"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
)

// kindIn mirrors match.CheckKind, for the builder's one target.
func (b builder) kindIn(selectors []string) *c.Expr {
	own := b.targets[0]
	switch {
	case len(selectors) == 0:
		return c.True
	case own.controller && b.owner == ofRule:
		return c.Bool(slices.ContainsFunc(selectors, match.NamesPods))
	// The old object is matched as what it is itself, such as a Scale, and not as a subresource.
	case b.asOld:
		own = target{Kind: own.objectKind()}
	}
	var each []*c.Expr
	for _, text := range selectors {
		each = append(each, b.selectorTakes(match.ParseKind(text), own))
	}
	return c.Or(each...)
}

func (b builder) selectorTakes(selector match.Kind, own target) *c.Expr {
	// A subresource's request has the group and the version of its parent only in request.resource.
	parent := "kind"
	if own.subresource != "" {
		parent = "resource"
	}
	part := func(name, pattern string, known ...string) *c.Expr {
		asked := requestPart(parent, name)
		switch {
		case known[0] != everything:
			asked.choices = known
			return among(asked, func(choice string) bool { return match.Name(pattern, choice) })
		case pattern != everything && name == "kind" && own.subresource != "":
			return b.unsupported("the kind %s beside a subresource of every kind", pattern)
		}
		return wildcard(pattern, asked)
	}
	kind := c.And(part("group", selector.Group, own.Group), part("version", selector.Version, own.Versions...), part("kind", selector.Kind, own.Name))
	// Whatever takes Pods or any subresource of theirs also takes their ephemeral containers.
	if own.subresource != everything {
		return c.And(kind, c.Bool(match.Name(selector.Subresource, own.subresource) || own.isEphemeral()))
	}
	isEphemeral := c.And(c.Bool(own.Name == "Pod" || own.Name == everything), c.Equal(subresource().cel, c.Text(ephemeralContainers)))
	return c.And(kind, c.Or(wildcard(selector.Subresource, subresource()), isEphemeral))
}

func (b builder) isNamespace() *c.Expr {
	mayBe := func(t target) bool { return t.isNamespace() || t.Name == everything && !t.Namespaced }
	if lists.All(b.targets, target.isNamespace) || !slices.ContainsFunc(b.targets, mayBe) {
		return c.Bool(slices.ContainsFunc(b.targets, mayBe))
	}
	return c.Equal(b.kind(), c.Text("Namespace"))
}
