package convert

import (
	"encoding/json"
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/shape"
)

// gate is what the conditions in a strategic merge make of a value. The first that fails decides whether it is a global one.
type gate struct{ passes, failsGlobally *c.Expr }

func (g gate) then(next gate) gate {
	return gate{passes: c.And(g.passes, next.passes), failsGlobally: c.Or(g.failsGlobally, c.And(g.passes, next.failsGlobally))}
}

// gate mirrors patch.preProcessRecursive, as far as its errors go.
func (m merger) gate(patch any, v value) gate {
	result := gate{passes: c.True, failsGlobally: c.False}
	if !patchHas(patch, conditional, global) || !m.affords(c.Length(v.cel)) {
		return result
	}
	switch patch := patch.(type) {
	case map[string]any:
		return m.gateUntil(patch, v, nil)
	case []any:
		for _, item := range patch {
			if patchHas(item, global) {
				result = result.then(m.listGate(item, v))
			}
		}
	}
	return result
}

// gateUntil stops where Kyverno comes to the map at a path below, if there is one.
func (m merger) gateUntil(patch map[string]any, v value, until []string) gate {
	result, at := gate{passes: c.True, failsGlobally: c.False}, place{value: v, pointer: c.Text("")}
	for _, wanted := range []anchor{global, conditional} {
		for _, key := range sortedKeys(patch) {
			if kind, name := parsePatchKey(key); kind == wanted && m.affords(c.Length(result.passes, result.failsGlobally)) {
				_, isWritten := patch[name]
				holds := m.condition(patch[key], at, name, isWritten)
				result = result.then(gate{passes: holds, failsGlobally: c.And(c.Bool(kind == global), c.Not(holds))})
			}
		}
	}
	for _, key := range sortedKeys(patch) {
		kind, name := parsePatchKey(key)
		inner, _ := patch[key].(map[string]any)
		switch {
		case len(until) == 1 && until[0] == key:
			return result
		case len(until) > 1 && until[0] == key:
			return result.then(m.gateUntil(inner, at.at(m.key(name)).value, until[1:]))
		case kind == unanchored && patchHas(patch[key], conditional, global):
			result = result.then(m.gate(patch[key], at.at(m.key(name)).value))
		case kind == ifAbsent && patchHas(patch[key], conditional, global):
			there, below := at.holds(m.key(name)), m.gate(patch[key], null())
			result = result.then(gate{passes: c.Or(there, below.passes), failsGlobally: c.And(c.Not(there), below.failsGlobally)})
		}
	}
	return result
}

// listGate mirrors patch.processListOfMaps. A global anchor wants one item that passes, and has nothing against an empty list.
func (m merger) listGate(item any, v value) gate {
	fails := m.gate(item, null()).failsGlobally
	if list := v.otherTypesAsNull(shape.List); list.present != c.False {
		none := c.Not(m.exists(list, func(each value) *c.Expr { return m.gate(item, each).passes }))
		// The API server leaves out a list of its own that is empty.
		if v.Type == shape.List && !v.Nullable && fails == c.True && !patchHas(item, conditional) {
			return gate{passes: c.Not(none), failsGlobally: none}
		}
		some := m.exists(list, func(each value) *c.Expr { return m.gate(item, each).failsGlobally })
		fails = c.If(list.present, c.And(none, some), fails)
	}
	return gate{passes: c.Not(fails), failsGlobally: fails}
}

// condition mirrors patch.validateConditionsInternal, which wants the key to be there, and compares two scalars as text.
func (m merger) condition(pattern any, parent place, name string, isWritten bool) *c.Expr {
	key := m.key(name)
	v, there := parent.at(key).value, parent.holds(key)
	// An object without a field that the API server wants is refused, unless the rule fills it in.
	if v.Required && !isWritten && parent.present == c.True {
		v, there = v.assumingPresent(), c.True
	}
	switch written := pattern.(type) {
	case map[string]any:
		if addsIfAbsent(written) {
			return there
		}
	case []any:
	case string:
		switch {
		case written == "?*" && name == "name" && v.present == c.True && (v.Always || v.Required):
			return c.True
		case wholeVariable(written):
			if filled := m.template(written); filled.Type == shape.Text && filled.NoWildcards && v.Type == shape.Text {
				return c.And(v.present, c.Equal(v.cel, filled.orNull().cel))
			}
		}
	default:
		text, _ := json.Marshal(written)
		pattern = string(text)
	}
	if there == c.False {
		return c.False
	}
	return c.And(c.Or(v.present, c.Bool(!v.mayBeNull())), m.pattern(pattern, v, c.False).passes())
}

// addsIfAbsent holds for the value of a condition that Kyverno does not test.
func addsIfAbsent(condition map[string]any) bool {
	return slices.ContainsFunc(sortedKeys(condition), func(key string) bool {
		kind, _ := parsePatchKey(key)
		return kind == ifAbsent
	})
}

// wholeVariable reports whether a text is one variable, which may hold others.
func wholeVariable(text string) bool {
	if !strings.HasPrefix(text, "{{") || !strings.HasSuffix(text, "}}") {
		return false
	}
	for variableForm.MatchString(text) {
		text = variableForm.ReplaceAllString(text, "x")
	}
	return text == "x"
}

// gatePaths are the fields that decide whether a strategic merge applies at all.
func gatePaths(patch any, path []string) (paths [][]string) {
	switch patch := patch.(type) {
	case map[string]any:
		for key, inner := range patch {
			kind, name := parsePatchKey(key)
			below := fieldWrite{path: path}.below(name, nil).path
			if kind.tests() {
				paths = append(paths, below)
			} else {
				paths = append(paths, gatePaths(inner, below)...)
			}
		}
	case []any:
		for _, item := range patch {
			if patchHas(item, global) {
				paths = append(paths, gatePaths(item, append(slices.Clone(path), everything))...)
			}
		}
	}
	return paths
}
