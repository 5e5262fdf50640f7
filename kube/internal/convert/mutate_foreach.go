package convert

import (
	"fmt"
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/shape"
	"github.com/kytop/kytop/kube/plan"
)

// listOf mirrors utils.EvaluateList for a mutate rule, in which a missing key is an error. Anything but a list is a list of one.
func (b builder) listOf(text string) value {
	if len(b.elements) >= deepestForeach || hasVariable(text) {
		return b.unknown("a foreach that is nested more than %d deep, or has a variable in its list", deepestForeach)
	}
	b.inBareQuery = true
	q := query{builder: b}
	list := q.read(strings.TrimSpace(text))
	errorFree := c.And(list.errorFree, list.keysFound)
	if list = list.assumingKeysFound().assumingNoError(); list.fallback != nil {
		if otherwise := list.fallback; list.Type == shape.List && otherwise.present == c.True && c.Same(otherwise.cel, c.List()) {
			list.fallback = nil
		} else {
			list = q.merged(list)
		}
	}
	switch {
	case list.members != nil:
		return b.unknown("a multiselect list that is not flattened")
	case list.present == c.False:
		list = nonNull(shape.ListOf(shape.Shape{}), c.List())
	case list.Type != shape.List:
		name := list.name
		list = nonNull(q.toArray(list).Shape, c.If(list.present, q.toArray(list.assumingPresent()).cel, c.List()))
		list.name = name
	}
	if list.Unordered {
		b.differs(randomOrder)
	}
	list.errorFree = errorFree
	return list
}

// withElement is the builder inside a foreach. An index that is nil cannot be read.
func (b builder) withElement(entry oldPatchLoop, item value, index *c.Expr) builder {
	if index != nil {
		for _, name := range []string{"elementIndex", fmt.Sprint("elementIndex", len(b.elements))} {
			b.setting = b.giving(name, nonNull(numberShape, index))
		}
	}
	b.elements = append(slices.Clone(b.elements), item.assumingPresent())
	b.context = slices.Concat(b.context, entry.Context)
	// An object without a field that the API server wants is refused, unless the rule has a default for it.
	b.validObjectsOnly = !strings.Contains(string(plan.Value(entry)), "||")
	return b
}

// eachElement mirrors forEachMutator.mutateElements. The body says where it is free of errors, and so does the result.
func (b builder) eachElement(entry oldPatchLoop, list value, body func(inner builder, loop editLoop) *c.Expr) (errorFree *c.Expr) {
	b.loopOver(b.shortList(list), func(loop editLoop, item value) {
		inner := b.withElement(entry, item, c.Name(loop.index))
		applies := inner.conditions(entry.Preconditions)
		loop.filter, loop.backwards = c.And(item.present, applies.yes), entry.descends()
		if applies.errorFree != c.True {
			loop.filter = c.And(item.present, withoutConjuncts(applies.yes, applies.errorFree))
		}
		each := c.Implies(item.present, c.And(applies.errorFree, c.Implies(loop.filter, body(inner, loop))))
		errorFree = c.And(list.errorFree, c.All(loop.list, loop.variablesFor(each.String()), each))
	})
	return errorFree
}

// shortList reads a list that may be absent through a variable, if that is shorter.
func (b builder) shortList(list value) value {
	short := nonNull(list.Shape, b.shortened(identifierFor(list.name, "items"), list.orZero()))
	short.name = list.name
	return short
}

// withoutConjuncts drops from a condition what is known to hold where it is read.
func withoutConjuncts(condition, known *c.Expr) *c.Expr {
	return c.And(slices.DeleteFunc(slices.Clone(condition.Conjuncts()), func(part *c.Expr) bool {
		return slices.ContainsFunc(known.Conjuncts(), func(other *c.Expr) bool { return c.Same(part, other) })
	})...)
}

// resolves holds where every variable in some JSON can be filled in. Kyverno does that before it looks at any anchor.
func (b builder) resolves(written any) *c.Expr {
	var each []*c.Expr
	for _, text := range textsWithVariables(written) {
		each = append(each, b.paid(func() value { return b.template(text) }).errorFree)
	}
	return c.And(each...)
}

func textsWithVariables(written any) (texts []string) {
	switch written := written.(type) {
	case string:
		if hasVariable(written) {
			return []string{written}
		}
	case []any:
		for _, item := range written {
			texts = append(texts, textsWithVariables(item)...)
		}
	case map[string]any:
		for _, key := range sortedKeys(written) {
			texts = slices.Concat(texts, textsWithVariables(key), textsWithVariables(written[key]))
		}
	}
	return texts
}
