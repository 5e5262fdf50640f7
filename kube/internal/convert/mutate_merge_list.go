package convert

import (
	"maps"
	"slices"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/shape"
)

// listKind says how a strategic merge treats a list. One that is not keyed is replaced, and one without keys holds strings.
type listKind struct {
	keyed bool
	keys  []string
}

func (m merger) listKindOf(parent value, name string) listKind {
	keys, keyed := parent.MergeKeys(name)
	if keyed && m.merging == shape.MergesSome {
		m.unsupported("the list %s, which Kyverno merges in some of the rule's kinds and replaces in others", name)
	}
	return listKind{keyed: keyed && m.merging == shape.MergesAll, keys: keys}
}

// patchItems are those of a list in a strategic merge. One with a global anchor is only a condition, and is in neither field.
type patchItems struct {
	plain []any
	// anchored is applied to each item of the object that passes its conditions, and that has a name.
	anchored map[string]any
}

func (m merger) itemsOf(patch []any) (items patchItems) {
	if len(lists.Filter(patch, isAnchored)) > 1 {
		m.unsupported("several items with anchors in one list, of which Kyverno takes out the wrong ones")
	}
	for _, item := range patch {
		fields, isMap := item.(map[string]any)
		switch plain, stays := withoutAnchors(item); {
		case spellsCondition(item) && !isAnchored(item):
			m.unsupported("a text in parentheses inside a list of a strategic merge, which Kyverno takes for an anchor")
		case patchHas(item, global):
		case isMap && isAnchored(item):
			items.anchored = fields
		case isMap && len(fields) == 1 && fields[patchDirective] != nil:
			m.unsupported("the directive %s for a whole list", patchDirective)
		case stays:
			items.plain = append(items.plain, plain)
		case len(patch) > 1:
			m.unsupported("an empty item beside others in a list of a strategic merge")
		}
	}
	return items
}

func (m merger) listInto(patch []any, at place, kind listKind) []change {
	items, list := m.itemsOf(patch), at.otherTypesAsNull(shape.List)
	if list.present == c.False {
		items.anchored = nil
	}
	if items.anchored != nil && list.Item().Type == shape.Map && list.Item().Field("name").Type == shape.Unknown {
		m.note("Kyverno passes over an item with anchors in %s, whose items have no name. So does the new policy.", at.name)
		items.anchored = nil
	}
	switch {
	case items.anchored == nil && len(items.plain) == 0:
		return onlyIf(c.Bool(len(patch) == 0 && !kind.keyed), at.set(c.List()))
	case !kind.keyed:
		return m.replaceList(items, at)
	case at.present == c.False && m.isLiteral(items.plain):
		return at.set(m.document(items.plain).cel)
	case len(kind.keys) == 0:
		added := m.document(items.plain).cel
		return at.set(joinedLists(added, m.filtered(list, func(item value) *c.Expr { return c.Not(c.In(item.cel, added)) })))
	case items.anchored != nil && !slices.Equal(kind.keys, []string{"name"}):
		m.unsupported("an item with anchors in the list %s, which is not merged by name", at.name)
		return nil
	case len(kind.keys) > 1:
		return m.mergeInPlace(items.plain, at, kind.keys)
	}
	return m.mergeToFront(items, at, kind.keys[0])
}

func (b builder) filtered(list value, keeps func(item value) *c.Expr) (result *c.Expr) {
	b.within(list, func(name string, item value) {
		if result = c.List(); keeps(item) != c.False {
			result = c.Filter(list.orZero(), name, keeps(item))
		}
	})
	return result
}

func joinedLists(parts ...*c.Expr) *c.Expr {
	if parts = lists.Without(parts, func(part *c.Expr) bool { return c.Same(part, c.List()) }); len(parts) == 0 {
		return c.List()
	}
	return c.Plus(parts...)
}

// loopOver runs a function with an item and its index in scope.
func (b builder) loopOver(list value, use func(loop editLoop, item value)) {
	b.within(list, func(name string, item value) {
		free := func(letter string) bool { return !slices.Contains(*b.loops, letter) }
		index := unused(lists.First(append(lists.Filter([]string{"i", "j", "k"}, free), "i")), func(name string) bool { return !free(name) })
		*b.loops = append(*b.loops, index)
		use(editLoop{list: list.orZero(), filter: c.True, index: index, item: name}, item)
	})
}

// insideItem is the merger for an item with anchors. Kyverno works on one copy of that for all the object's items,
// so the first of them that gets as far as a +() anchor decides it for the others.
func (m merger) insideItem(patch map[string]any, list value) merger {
	name, _ := patch["(name)"].(string)
	isOne := name != "" && (wholeVariable(name) || isWord(name) && !hasVariable(name) && !patternSyntax(name))
	if m.amongSeveral {
		m.differs("Kyverno also applies what it matches in %s to every later item of the list around that. "+
			"The new policy takes each item by itself, as the rule means.", list.name)
	}
	outer := m
	m.path, m.amongSeveral = nil, m.amongSeveral || !isOne
	m.decider = func(path []string) (value, bool) {
		if isOne && len(path) > 0 {
			return value{}, false
		}
		if m.inForeach {
			m.differs("Kyverno decides a +() anchor in %s by whichever item is first at that point of the foreach. "+
				"The new policy decides it for each item, as the rule means.", list.name)
			return value{}, false
		}
		m.note("Kyverno decides a +() anchor in %s by the first item that gets to it, and applies that to all. So does the new policy.",
			list.name)
		reached := outer.filtered(list, func(item value) *c.Expr {
			if len(path) == 0 {
				return c.True
			}
			return outer.gateUntil(patch, item, path).passes
		})
		first := place{value: nonNull(list.Item(), c.Index(reached, c.Number(0))), pointer: c.Text("")}
		for _, key := range path {
			_, name := parsePatchKey(key)
			first = first.at(m.key(name))
		}
		return first.value, true
	}
	return m
}

func patternSyntax(text string) bool {
	return slices.ContainsFunc([]rune(text), func(r rune) bool { return slices.Contains([]rune("*?|&!<>"), r) })
}

// takes holds for an item of the object that Kyverno names in the patch. It is a method of the merger from insideItem.
func (m merger) takes(patch map[string]any, item value) *c.Expr {
	name := item.field("name")
	return c.And(c.Or(c.Bool(name.Required), name.present), m.gate(patch, item).passes, m.writes(patch, item))
}

func withoutKeys(fields map[string]any, keys ...string) map[string]any {
	fields = maps.Clone(fields)
	maps.DeleteFunc(fields, func(key string, _ any) bool { return slices.Contains(keys, key) })
	return fields
}

// replaceList keeps nothing of an item that the patch matches but its name.
func (m merger) replaceList(items patchItems, at place) []change {
	plain := m.document(items.plain).cel
	if items.anchored == nil {
		return at.set(plain)
	}
	m.note("Kyverno replaces the list %s with the items that the rule names, and so does the new policy.", at.name)
	list := at.otherTypesAsNull(shape.List)
	inner := m.insideItem(items.anchored, list)
	taken := nonNull(list.Shape, m.shortened("matching", m.filtered(list, func(item value) *c.Expr {
		return inner.takes(items.anchored, item)
	})))
	taken.name = list.name
	if patchHas(withoutKeys(items.anchored, lists.Filter(sortedKeys(items.anchored), isCondition)...), conditional, ifAbsent) {
		m.unsupported("anchors below the conditions of an item in the list %s, which Kyverno replaces", at.name)
	}
	var edits []change
	m.within(taken, func(name string, item value) {
		written, _ := withoutAnchors(items.anchored)
		fields := withoutKeys(written.(map[string]any), "name")
		fields["name"] = "{{ itsName }}"
		m.setting = m.giving("itsName", item.field("name").assumingPresent())
		edits = at.set(joinedLists(plain, c.Map(taken.cel, name, c.Dyn(m.document(fields).cel))))
	})
	return onlyIf(c.Or(c.Bool(len(items.plain) > 0), isFilled(taken.cel)), edits)
}

func isFilled(list *c.Expr) *c.Expr { return c.Compare(c.Call("size", list), ">", c.Number(0)) }
