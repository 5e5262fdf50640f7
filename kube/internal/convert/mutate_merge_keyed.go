package convert

import (
	"slices"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/shape"
)

// keyOf reads the merge key of an item in the object.
func keyOf(item value, key string) *c.Expr {
	field := item.field(key)
	if field.Required || key == "containerPort" || key == "port" {
		return field.cel
	}
	return field.orZero()
}

// namedItem is an item of a patch that names its merge key.
type namedItem struct {
	fields map[string]any
	key    value
}

func (m merger) namedItems(plain []any, list, key string) (all []namedItem) {
	for _, item := range plain {
		fields, _ := item.(map[string]any)
		named := namedItem{fields: withoutKeys(fields, key), key: m.leaf(fields[key]).orNull()}
		if fields[key] == nil {
			m.unsupported("an item of %s without its %s", list, key)
		}
		all = append(all, named)
	}
	return all
}

func (n namedItem) deletes() bool { return n.fields[patchDirective] == "delete" }

// existing is the object's item with a key, or else a new one that has nothing but that key.
func (m merger) existing(list value, key string, wanted *c.Expr) *c.Expr {
	same := m.filtered(list, func(item value) *c.Expr { return c.Equal(keyOf(item, key), wanted) })
	return c.FirstOr(same, c.MapOf(c.Entry{Key: c.Text(key), Value: wanted}))
}

// mergeToFront follows kyaml, which moves the items that a patch names to the front of the list.
// The list is put in that order first, so that each of them has a known index.
func (m merger) mergeToFront(items patchItems, at place, key string) []change {
	named := m.namedItems(items.plain, at.name, key)
	keys := lists.Map(named, func(each namedItem) value { return each.key })
	for i, each := range keys {
		if slices.ContainsFunc(keys[:i], func(other value) bool { return c.Same(other.cel, each.cel) }) {
			m.unsupported("two items of %s with the same %s", at.name, key)
		}
	}
	kept := lists.Without(named, namedItem.deletes)
	front, edits := m.frontItems(kept, at, key)
	others := at.value
	if len(named) > 0 {
		others = nonNull(at.Shape, m.filtered(at.value, func(item value) *c.Expr {
			return c.Not(c.In(keyOf(item, key), c.List(ofOneType(keys)...)))
		}))
		others.name = at.name
	}
	if items.anchored == nil {
		return append(at.set(joinedLists(front, others.cel)), edits...)
	}
	inner := m.insideItem(items.anchored, at.value)
	takes := func(item value) *c.Expr { return inner.takes(items.anchored, item) }
	patch := func(item place) []change { return inner.itemFields(withoutKeys(items.anchored, key), item) }
	moved := reordering{front: front, before: len(kept), rest: others, takes: takes, deletes: items.anchored[patchDirective] == "delete"}
	if len(named) == 0 {
		moved.front = nil
	}
	return append(m.moveAndPatch(moved, at, patch), edits...)
}

func (m merger) itemFields(patch map[string]any, item place) []change {
	if directive := patch[patchDirective]; directive != nil && directive != "merge" {
		m.unsupported("the directive %s: %v in an item of a list", patchDirective, directive)
	}
	return m.fields(patch, item)
}

// frontItems are the items that a patch names as the object has them, and the edits that then complete them.
func (m merger) frontItems(named []namedItem, at place, key string) (front *c.Expr, edits []change) {
	var items, keys []*c.Expr
	inner := m.below(key)
	inner.decider = nil
	for i, each := range named {
		name := identifierFor(singular(at.name), "item")
		item := nonNull(at.Item(), m.named(name, m.existing(at.value, key, each.key.cel)))
		items, keys = append(items, item.cel), append(keys, each.key.cel)
		edits = append(edits, inner.itemFields(each.fields, at.item(c.Number(float64(i)), item))...)
	}
	if len(named) < 2 || !lists.All(keys, (*c.Expr).Literal) || at.present == c.False {
		return c.List(items...), edits
	}
	wanted := nonNull(shape.ListOf(textShape), c.List(keys...))
	wanted.name = key + "s"
	m.within(wanted, func(name string, each value) { front = c.Map(wanted.cel, name, m.existing(at.value, key, each.cel)) })
	return front, edits
}

// reordering puts some of a list's items before the others.
type reordering struct {
	// front, if there is one, has the items that come before even those, and before is their number.
	front  *c.Expr
	before int
	rest   value
	takes  func(item value) *c.Expr
	// backwards reverses the items that are taken, and deletes drops them.
	backwards, deletes bool
}

func (m merger) moveAndPatch(r reordering, at place, patch func(item place) []change) (edits []change) {
	taken, left := m.filtered(r.rest, r.takes), m.filtered(r.rest, func(item value) *c.Expr { return c.Not(r.takes(item)) })
	inOrder := c.Same(left, c.List()) && !r.backwards && !r.deletes || c.Same(taken, c.List())
	if r.backwards {
		taken = c.Method(taken, "reverse")
	}
	if !inOrder {
		taken = m.named("matching"+capital(identifierFor(at.name, "items")), taken)
	}
	changes := isFilled(taken)
	if r.deletes {
		taken = c.List()
	}
	switch {
	case r.front != nil:
		edits = at.set(joinedLists(r.front, taken, left))
	case !inOrder:
		edits = onlyIf(c.Or(c.Bool(at.present == c.True), changes), at.set(joinedLists(taken, left)))
	}
	if r.deletes {
		return edits
	}
	list := nonNull(at.Shape, taken)
	list.name = at.name
	m.loopOver(list, func(loop editLoop, item value) {
		index := c.Name(loop.index)
		if r.before > 0 {
			index = c.Plus(index, c.Number(float64(r.before)))
		}
		edits = append(edits, loop.around(patch(at.item(index, item)))...)
	})
	return edits
}

// mergeInPlace is for a list with two keys, such as ports. There kyaml moves nothing, and puts new items first.
// An item without the second key is not merged into one that has it.
func (m merger) mergeInPlace(plain []any, at place, keys []string) (edits []change) {
	var added []change
	named, inner := m.namedItems(plain, at.name, keys[0]), m.below(keys[0])
	inner.decider = nil
	for i, each := range named {
		second, hasBoth := each.fields[keys[1]]
		isNamesake := func(other namedItem) bool {
			return c.Same(other.key.cel, each.key.cel) && (!hasBoth || other.fields[keys[1]] == nil || other.fields[keys[1]] == second)
		}
		if !m.isLiteral(plain[i]) || slices.ContainsFunc(named[:i], isNamesake) {
			m.unsupported("a null, a directive or two items with the same %s in the list %s", keys[0], at.name)
		}
		isSame := func(item value) *c.Expr {
			return c.And(c.Equal(keyOf(item, keys[0]), each.key.cel), c.Or(c.Bool(!hasBoth), c.Equal(keyOf(item, keys[1]), m.document(second).cel)))
		}
		m.loopOver(at.value, func(loop editLoop, item value) {
			loop.filter = c.And(c.Bool(hasBoth), isSame(item))
			edits = append(edits, loop.around(inner.fields(withoutKeys(each.fields, keys[1]), at.item(c.Name(loop.index), item)))...)
		})
		added = append(onlyIf(c.Not(m.exists(at.value, isSame)), at.item(c.Number(0), null()).set(m.document(plain[i]).cel)), added...)
	}
	return slices.Concat(at.made(c.List()), edits, added)
}

// itemsInto merges a list that a variable holds.
func (m merger) itemsInto(added value, at place, keys []string) []change {
	items := nonNull(at.Shape, added.cel)
	items.name = "additions"
	isNew := func(item value) *c.Expr { return c.Not(c.In(item.cel, items.cel)) }
	if len(keys) > 0 {
		m.differs("Where the variable for %s has an item that is there already, Kyverno merges the two. The new policy replaces the item.",
			at.name)
		isNew = func(item value) *c.Expr {
			return m.all(items, func(other value) *c.Expr { return c.Compare(keyOf(other, keys[0]), "!=", keyOf(item, keys[0])) })
		}
	}
	return at.set(joinedLists(c.Dyn(items.cel), m.filtered(at.value, isNew)))
}
