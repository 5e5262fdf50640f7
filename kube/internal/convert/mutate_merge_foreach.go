package convert

import (
	"regexp"
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/shape"
)

// repeatedMerge is a strategic merge in a foreach. CEL cannot apply one merge to the result of another,
// so the loop moves down into those parts of the patch that read the element. The other parts are applied once.
type repeatedMerge struct {
	merger
	entry oldPatchLoop
	patch map[string]any
	root  place
	list  value
}

func (r repeatedMerge) edits(written map[string]any) []change {
	for _, path := range gatePaths(r.patch, nil) {
		if slices.ContainsFunc(r.entry.writes(), func(w fieldWrite) bool { return w.overlaps(path) }) {
			r.differs("Its foreach writes %s, which an anchor tests. Kyverno tests that anew for each element, and the new policy once.",
				strings.Join(path, "."))
		}
	}
	return r.fields(written, r.root)
}

// each runs a function with an element in scope. The loop's filter has the patch's gate too.
func (r repeatedMerge) each(use func(inner merger, loop editLoop)) {
	r.eachElement(r.entry, r.list, func(b builder, loop editLoop) *c.Expr {
		inner := r.merger
		inner.builder = b
		loop.filter = c.And(loop.filter, inner.gate(r.patch, r.root.value).passes)
		use(inner, loop)
		return c.True
	})
}

func (r repeatedMerge) forSome(holds func(inner merger) *c.Expr) (some *c.Expr) {
	r.each(func(inner merger, loop editLoop) { some = loop.some(holds(inner)) })
	// The API server wants a container.
	if r.list.Always && c.Same(some, isFilled(r.list.cel)) {
		return c.True
	}
	return some
}

var elementWord = regexp.MustCompile(`\belement(Index)?\d*\b`)

func (r repeatedMerge) readsElement(written any) bool {
	return slices.ContainsFunc(textsWithVariables(written), func(text string) bool {
		isNamed := func(entry match.ContextEntry) bool { return strings.Contains(text, entry.Name) }
		return elementWord.MatchString(text) || slices.ContainsFunc(r.entry.Context, isNamed)
	})
}

func (r repeatedMerge) fields(patch map[string]any, parent place) (edits []change) {
	for _, field := range r.fieldsOf(patch) {
		if items, isList := field.patch.([]any); isList {
			field.patch = r.withoutOverwrittenNames(items)
		}
		inner, isMap := field.patch.(map[string]any)
		items, _ := field.patch.([]any)
		isShared := !r.readsElement(field.name) && !field.ifAbsent
		switch kind := r.listKindOf(parent.value, field.name); {
		case !r.readsElement(map[string]any{field.name: field.patch}):
			edits = append(edits, onlyIf(r.forSome(func(merger) *c.Expr { return c.True }), r.field(field, parent))...)
		case isShared && isMap && inner[patchDirective] == nil:
			at := parent.at(r.key(field.name))
			if at.present != c.True {
				edits = append(edits, onlyIf(r.forSome(func(m merger) *c.Expr { return m.writes(inner, null()) }), at.made(c.EmptyMap))...)
			}
			edits = append(edits, r.fields(inner, at)...)
		case isShared && items != nil && (kind.keyed || isAnchored(items)):
			edits = append(edits, r.items(items, parent.at(r.key(field.name)), kind)...)
		case isMap && !field.ifAbsent:
			r.unsupported("a map under a key that comes from the element of a foreach")
		default:
			r.each(func(m merger, loop editLoop) {
				// The last element to write a field decides it, and under a +() anchor the first.
				loop.backwards, m.shared = loop.backwards != field.ifAbsent, true
				edits = append(edits, loop.around(m.field(field, parent))...)
			})
		}
	}
	return edits
}

// withoutOverwrittenNames is for an item with anchors, which gets the name of each item that it is applied to.
func (r repeatedMerge) withoutOverwrittenNames(items []any) []any {
	items = slices.Clone(items)
	for i, item := range items {
		fields, _ := item.(map[string]any)
		name := fields["name"]
		if !isAnchored(item) || name == nil {
			continue
		}
		fields = withoutKeys(fields, "name")
		if r.readsElement(fields) && r.readsElement(name) && fields["(name)"] == nil {
			r.differs("An item in its foreach has anchors and no (name), so Kyverno applies each element's patch to all items. " +
				"The new policy applies it to the one that it names, as the rule means.")
			fields["(name)"] = name
		}
		fields["name"], items[i] = "", fields
	}
	return items
}

// items is for a list in which each element names one item. Each round moves its item to the front, so they end up in reverse.
func (r repeatedMerge) items(patch []any, at place, kind listKind) []change {
	items := r.itemsOf(patch)
	if items.anchored == nil && len(items.plain) == 0 {
		return nil
	}
	fields, written := items.anchored, "(name)"
	if fields == nil && len(kind.keys) == 1 {
		fields, _ = items.plain[0].(map[string]any)
		written = kind.keys[0]
	}
	name, _ := fields[written].(string)
	if len(patch) > 1 || len(kind.keys) != 1 || items.anchored != nil && kind.keys[0] != "name" || !r.readsElement(name) {
		r.unsupported("a foreach that merges into the list %s other than by one item whose key comes from the element", at.name)
		return nil
	}
	key := kind.keys[0]
	if strings.ReplaceAll(name, " ", "") == "{{element."+key+"}}" && r.goesThrough(at.value, items.anchored != nil) {
		return r.ownItems(fields, at, key, items.anchored != nil)
	}
	return r.otherItems(fields, name, at, key, items.anchored != nil)
}

var multiselect = regexp.MustCompile(`^([\w.]+)\.\[([\w, ]+)\]\[\]$`)

// goesThrough reports whether the elements that matter to a list are its own items. No two containers of a Pod have one name.
func (r repeatedMerge) goesThrough(list value, existingOnly bool) bool {
	parts := multiselect.FindStringSubmatch(strings.TrimSpace(r.entry.List))
	if parts == nil || !existingOnly {
		return c.Same(r.list.cel, list.cel)
	}
	members := strings.Split(strings.ReplaceAll(parts[2], " ", ""), ",")
	isOther := func(member string) bool { return singular(member) != "container" }
	return !slices.ContainsFunc(members, isOther) && slices.Contains(members, list.name) &&
		c.Same(r.listOf(parts[1]+"."+list.name).cel, list.cel)
}

// ownItems is for a foreach in which each element is the very item that it patches.
func (r repeatedMerge) ownItems(patch map[string]any, at place, key string, anchored bool) []change {
	inside := func(item value) merger {
		m := r.merger
		m.builder = r.withElement(r.entry, item, nil)
		if anchored {
			m = m.insideItem(patch, at.value)
		}
		return m
	}
	// Its own name is a condition that each item passes.
	rest := withoutKeys(patch, "(name)")
	takes := func(item value) *c.Expr {
		m := inside(item)
		applies := m.conditions(r.entry.Preconditions)
		taken := c.And(withoutConjuncts(applies.yes, applies.errorFree), m.gate(r.patch, r.root.value).passes)
		if anchored {
			return c.And(taken, m.takes(rest, item))
		}
		return taken
	}
	moved := reordering{rest: at.value, takes: takes, backwards: !r.entry.descends(), deletes: patch[patchDirective] == "delete"}
	return r.moveAndPatch(moved, at, func(item place) []change {
		return inside(item.value).below(key).itemFields(withoutKeys(rest, key), item)
	})
}

// otherItems is for items whose keys are made of the elements of another list.
func (r repeatedMerge) otherItems(patch map[string]any, name string, at place, key string, anchored bool) (edits []change) {
	if texts := variableForm.FindAllString(name, -1); len(texts) != 1 || strings.Trim(texts[0], "{ }") != "element.name" ||
		!r.list.Item().Field("name").NoWildcards {
		r.differs("Where two elements of its foreach name the same item of %s, Kyverno merges them, and the new policy has the item twice.",
			at.name)
	}
	rest := withoutKeys(patch, key, "(name)")
	inside := func(element value) (m merger, wanted *c.Expr, item value) {
		m = r.merger
		m.builder = r.withElement(r.entry, element, nil)
		wanted = m.key(name).cel
		if item = nonNull(at.Item(), m.existing(at.value, key, wanted)); anchored {
			m = m.insideItem(map[string]any{"(name)": "{{ element }}"}, at.value)
		}
		return m, wanted, item
	}
	taken := r.filtered(r.list, func(element value) *c.Expr {
		m, wanted, item := inside(element)
		applies := c.And(element.present, m.conditions(r.entry.Preconditions).yes, m.gate(r.patch, r.root.value).passes)
		if !anchored {
			return applies
		}
		return c.And(applies, m.exists(at.value, func(each value) *c.Expr { return c.Equal(keyOf(each, key), wanted) }), m.takes(rest, item))
	})
	if !r.entry.descends() {
		taken = c.Method(taken, "reverse")
	}
	elements := nonNull(r.list.Shape, r.shortened("elements", taken))
	elements.name = "elements"
	var front, keys *c.Expr
	r.loopOver(elements, func(loop editLoop, element value) {
		m, wanted, item := inside(element)
		front, keys = c.Map(loop.list, loop.item, item.cel), c.Map(loop.list, loop.item, wanted)
		if patch[patchDirective] == "delete" {
			front = c.List()
			return
		}
		edits = loop.around(m.below(key).itemFields(rest, at.item(c.Name(loop.index), item)))
	})
	keys = r.named(key+"s", keys)
	others := r.filtered(at.otherTypesAsNull(shape.List), func(item value) *c.Expr { return c.Not(c.In(keyOf(item, key), keys)) })
	return append(onlyIf(isFilled(elements.cel), at.set(joinedLists(front, others))), edits...)
}
