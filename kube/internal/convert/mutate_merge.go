package convert

import (
	"maps"
	"slices"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/shape"
)

// merger mirrors patch.PreProcessPattern, and kyaml's merge2 after it, for a strategic merge whose gate has passed.
type merger struct {
	builder
	merging shape.Merging
	// decider gives the map in which Kyverno looks for the key of a +() anchor at a path. Where it is nil, that is the map being patched.
	decider func(path []string) (value, bool)
	// path has the keys that lead here from the list item with anchors.
	path []string
	// amongSeveral marks the inside of an item that may match several of the object's, and inForeach a merge that is applied repeatedly.
	amongSeveral, inForeach bool
	// shared marks a field that several elements of a foreach may write.
	shared bool
}

func (m merger) key(name string) value { return m.asText(m.template(name)) }

func (m merger) below(key string) merger {
	m.path = append(slices.Clone(m.path), key)
	return m
}

// patchField is one key of a map in a strategic merge that writes something.
type patchField struct {
	written, name string
	ifAbsent      bool
	patch         any
}

func (m merger) fieldsOf(patch map[string]any) (fields []patchField) {
	if !m.affords(len(patch) * stepEffort) {
		return nil
	}
	for _, key := range sortedKeys(patch) {
		kind, name := parsePatchKey(key)
		field := patchField{written: key, name: name, ifAbsent: kind == ifAbsent, patch: patch[key]}
		inner, _ := field.patch.(map[string]any)
		switch other, _ := parseKey(key); {
		case key == patchDirective, kind.tests() && !leavesPatch(field.patch):
			continue
		case kind.tests() && !addsIfAbsent(inner):
			m.note("Kyverno also writes what the condition %s holds into the object, and so does the new policy.", key)
			field.patch, _ = withoutAnchors(field.patch)
		case kind.tests() && (patchHas(inner, conditional, global) || slices.ContainsFunc(slices.Collect(maps.Values(inner)), isAnchored)):
			m.unsupported("the condition %s, which has further anchors beside a +()", key)
		case kind == unanchored && other != unanchored:
			m.note("A mutate rule has no anchor %s(), so Kyverno takes %s for the name of a field. So does the new policy.", other, key)
		}
		if slices.ContainsFunc(fields, func(other patchField) bool { return other.name == name }) {
			m.unsupported("a strategic merge that writes the key %s twice", name)
		}
		fields = append(fields, field)
	}
	return fields
}

// applies holds unless the field has a +() anchor whose key is there.
func (m merger) applies(field patchField, parent value) *c.Expr {
	if !field.ifAbsent {
		return c.True
	}
	if m.decider != nil {
		if deciding, isOther := m.decider(m.path); isOther {
			parent = deciding
		}
	}
	return c.Not(place{value: parent, pointer: c.Text("")}.holds(m.key(field.name)))
}

// writes holds where something is left of a patch once its anchors are gone. An empty map does not count.
func (m merger) writes(patch any, v value) *c.Expr {
	if _, stays := withoutAnchors(patch); !isAnchored(patch) || !m.affords(c.Length(v.cel)) {
		return c.Bool(stays)
	}
	var some []*c.Expr
	switch patch := patch.(type) {
	case map[string]any:
		some = append(some, c.Bool(patch[patchDirective] != nil))
		for _, field := range m.fieldsOf(patch) {
			child := null()
			if !field.ifAbsent {
				child = place{value: v, pointer: c.Text("")}.at(m.key(field.name)).value
			}
			some = append(some, c.And(m.applies(field, v), m.below(field.written).writes(field.patch, child)))
		}
	case []any:
		items := m.itemsOf(patch)
		some = append(some, c.Bool(len(items.plain) > 0))
		if list := v.otherTypesAsNull(shape.List); items.anchored != nil && list.present != c.False {
			inner := m.insideItem(items.anchored, list)
			some = append(some, m.exists(list, func(item value) *c.Expr { return inner.takes(items.anchored, item) }))
		}
	}
	return c.Or(some...)
}

// fields merges a map into one that is there by now.
func (m merger) fields(patch map[string]any, at place) (edits []change) {
	for _, field := range m.fieldsOf(patch) {
		edits = append(edits, m.field(field, at)...)
	}
	return edits
}

func (m merger) field(field patchField, parent place) []change {
	key := m.key(field.name)
	at, inner := parent.at(key), m.below(field.written)
	if !m.affords(c.Length(at.cel, at.present, at.pointer)) {
		return nil
	}
	if field.ifAbsent {
		// All that lies below is new to the object that decides.
		if inner.decider = nil; !m.decidedElsewhere() {
			at.value = null().assumingType(at.Type)
		} else if plain, stays := withoutAnchors(field.patch); stays {
			field.patch = plain
		}
	}
	var edits []change
	switch patch := field.patch.(type) {
	case map[string]any:
		edits = inner.mapInto(patch, at, parent.holds(key))
	case []any:
		edits = inner.listInto(patch, at, m.listKindOf(parent.value, field.name))
	default:
		edits = inner.leafInto(m.leaf(patch), at, parent.holds(key), m.listKindOf(parent.value, field.name))
	}
	return onlyIf(m.applies(field, parent.value), edits)
}

func (m merger) decidedElsewhere() (isOther bool) {
	if m.decider != nil {
		_, isOther = m.decider(m.path)
	}
	return isOther
}

func (m merger) mapInto(patch map[string]any, at place, there *c.Expr) []change {
	directive := patch[patchDirective]
	switch {
	case directive == "delete":
		return m.removal(at, there)
	case directive == "replace":
		at.value = null()
	case directive != nil && directive != "merge":
		m.unsupported("the directive %s: %v", patchDirective, directive)
	}
	if plain, stays := withoutAnchors(patch); at.present == c.False && m.decider == nil && m.isLiteral(plain) {
		return onlyIf(c.Bool(stays), at.set(m.document(plain).cel))
	}
	return append(onlyIf(m.writes(patch, null()), at.made(c.EmptyMap)), m.fields(patch, at)...)
}

// isLiteral reports whether a patch without anchors stands for itself. A null or a directive does not.
func (m merger) isLiteral(patch any) bool {
	switch patch := patch.(type) {
	case map[string]any:
		return patch[patchDirective] == nil && lists.All(slices.Collect(maps.Values(patch)), m.isLiteral)
	case []any:
		return lists.All(patch, m.isLiteral)
	}
	return m.leaf(patch).notNull() == c.True
}
