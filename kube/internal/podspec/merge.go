package podspec

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// OfMerge reads a patchStrategicMerge. With eachContainer, it is applied to every container under the name {{element.name}}.
func OfMerge(patch json.RawMessage, conditional, eachContainer bool) []Write {
	var tree any
	if json.Unmarshal(patch, &tree) != nil {
		return nil
	}
	m := &merging{conditional: conditional, eachContainer: eachContainer}
	m.read(nil, tree)
	return m.result()
}

// merging turns the tree of a patch into writes.
type merging struct {
	writes                     []Write
	conditional, eachContainer bool
}

// either is the branches of a conditional expression.
type either []any

// result makes every write conditional if one anchor is, since an anchor can hold back the whole patch.
func (m *merging) result() []Write {
	for i := range m.writes {
		m.writes[i].conditional = m.conditional
	}
	return onlyImmutable(m.writes)
}

func (m *merging) add(path []step, how action, value any) {
	if text, _ := json.Marshal(value); hasVariable(string(text)) {
		value = computed{}
	}
	m.writes = append(m.writes, Write{path: path, action: how, value: value})
}

func hasVariable(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "$(")
}

func below(path []step, next step) []step { return append(slices.Clone(path), next) }

func (m *merging) read(path []step, node any) {
	if len(path) > deepest {
		return
	}
	switch node := node.(type) {
	case nil:
		m.add(path, remove, nil)
	case either:
		m.conditional = true
		for _, branch := range node {
			m.read(path, branch)
		}
	case map[string]any:
		m.readFields(path, node)
	case []any:
		m.readList(path, node)
	default:
		m.add(path, set, node)
	}
}

func (m *merging) readFields(path []step, fields map[string]any) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		switch name, ifAbsent := strings.CutPrefix(key, "+("); {
		case hasVariable(key):
			m.add(path, set, computed{})
		case ifAbsent:
			m.add(below(path, step{field: strings.TrimSuffix(name, ")")}), setIfAbsent, fields[key])
		case strings.HasSuffix(key, ")"), strings.HasPrefix(key, "$"):
			m.conditional = true
		default:
			m.read(below(path, step{field: key}), fields[key])
		}
	}
}

// readList merges the items that have a name or an anchor. Any other list is written whole.
func (m *merging) readList(path []step, items []any) {
	for _, item := range items {
		if branches, is := item.(either); is {
			m.conditional = true
			m.readList(path, branches)
			continue
		}
		fields, _ := item.(map[string]any)
		which, rest := m.chosen(fields)
		if !which.elements {
			m.add(path, set, items)
			return
		}
		if which.adds && len(rest) == 0 {
			rest["name"] = fields["name"]
		}
		m.readFields(below(path, which), rest)
	}
}

// chosen splits an item into what picks the items of the Pod, and what is written to them.
func (m *merging) chosen(item map[string]any) (which step, rest map[string]any) {
	which.where, rest = map[string]string{}, map[string]any{}
	for key, value := range item {
		text, isText := value.(string)
		anchor := strings.HasPrefix(key, "(")
		which.elements = which.elements || anchor || key == "name" || strings.HasPrefix(key, "<(")
		switch {
		case !anchor && key != "name":
			rest[key] = value
		case isText && !hasVariable(text) && !strings.ContainsAny(text, "|&!<>"):
			which.where[strings.Trim(key, "()")] = text
			which.adds = which.adds || !anchor
		case !m.eachContainer || !strings.Contains(text, "element.name"):
			m.conditional = true
		}
	}
	which.adds = which.adds && len(which.where) == 1
	return which, rest
}
