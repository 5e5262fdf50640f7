package convert

import (
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/internal/shape"
)

// change is a part of a list of JSONPatch: one operation, or further edits under a condition or in a loop.
// Everything in one mutation reads the object as it was before that mutation.
type change struct {
	operation, condition *c.Expr
	loop                 *editLoop
	inner, otherwise     []change
}

// editLoop goes through the items of a list that pass a filter. Its index counts them all.
type editLoop struct {
	list, filter *c.Expr
	index, item  string
	backwards    bool
}

func patchOperation(op string, path *c.Expr, more ...c.Entry) []change {
	fields := append([]c.Entry{{Key: c.Name("op"), Value: c.Text(op)}, {Key: c.Name("path"), Value: path}}, more...)
	return []change{{operation: c.Struct("JSONPatch", fields...)}}
}

func withValue(value *c.Expr) c.Entry { return c.Entry{Key: c.Name("value"), Value: value} }

func onlyIf(condition *c.Expr, edits []change) []change { return eitherEdits(condition, edits, nil) }

func eitherEdits(condition *c.Expr, edits, otherwise []change) []change {
	switch {
	case condition == c.True:
		return edits
	case condition == c.False, len(edits)+len(otherwise) == 0:
		return otherwise
	case len(otherwise) == 0 && len(edits) == 1 && edits[0].condition != nil && len(edits[0].otherwise) == 0:
		return onlyIf(c.And(condition, edits[0].condition), edits[0].inner)
	}
	return []change{{condition: condition, inner: edits, otherwise: otherwise}}
}

// failingUnless ends in an error where the old rule does. CEL has no function for that, so it removes what no object has.
func failingUnless(errorFree *c.Expr, edits []change) []change {
	var needed []*c.Expr
	for _, test := range errorFree.Conjuncts() {
		failsAnyway := func(each change) bool { return each.operation != nil && c.FailsWithout(each.operation, test) }
		if !slices.ContainsFunc(edits, failsAnyway) {
			needed = append(needed, test)
		}
	}
	return eitherEdits(c.And(needed...), edits, patchOperation("remove", c.Text("/error: the rule needs a value that is missing")))
}

func (l editLoop) around(edits []change) []change {
	if len(edits) == 1 && edits[0].condition != nil && len(edits[0].otherwise) == 0 {
		l.filter, edits = c.And(l.filter, edits[0].condition), edits[0].inner
	}
	if len(edits) == 0 || l.filter == c.False || c.Same(l.list, c.List()) {
		return nil
	}
	return []change{{loop: &l, inner: edits}}
}

// variablesFor names the index too, where that is read.
func (l editLoop) variablesFor(body string) string {
	if c.Mentions(body, l.index) {
		return l.index + ", " + l.item
	}
	return l.item
}

func (l editLoop) some(holds *c.Expr) *c.Expr {
	holds = c.And(l.filter, holds)
	return c.Exists(l.list, l.variablesFor(holds.String()), holds)
}

// editWidth leaves room for the indentation of a manifest.
const editWidth = 110

// printEdits lays a list of JSONPatch out with one operation on a line.
func printEdits(edits []change) string {
	var parts []string
	for len(edits) > 0 {
		run := slices.IndexFunc(edits, func(each change) bool { return each.operation == nil })
		switch run {
		case -1:
			run = len(edits)
		case 0:
			text := edits[0].printed()
			if edits[0].condition != nil && len(parts)+len(edits) > 1 {
				text = "(" + text + ")"
			}
			parts, edits = append(parts, text), edits[1:]
			continue
		}
		var operations []string
		for _, each := range edits[:run] {
			operations = append(operations, each.operation.String())
		}
		parts, edits = append(parts, enclosed("[", strings.Join(operations, ",\n"), "]")), edits[run:]
	}
	if parts == nil {
		return "[]"
	}
	return strings.Join(parts, " +\n")
}

func enclosed(start, text, end string) string {
	if len(start)+len(text) <= editWidth && !strings.Contains(text, "\n") {
		return start + text + end
	}
	return strings.TrimSuffix(start, " ") + indent("\n"+text) + "\n" + end
}

func indent(text string) string { return strings.ReplaceAll(text, "\n", "\n  ") }

func (e change) printed() string {
	if e.loop != nil {
		return e.loop.printed(e.inner)
	}
	condition, then, otherwise := e.condition, e.inner, e.otherwise
	if text := condition.String(); strings.HasPrefix(text, "!") && len(c.Not(condition).String()) < len(text) {
		condition, then, otherwise = c.Not(condition), otherwise, then
	}
	test, first, second := condition.String(), printEdits(then), printEdits(otherwise)
	if condition.IsConditional() {
		test = "(" + test + ")"
	}
	if len(then) == 1 && then[0].condition != nil {
		first = "(" + first + ")"
	}
	if line := test + " ? " + first + " : " + second; len(line) <= editWidth && !strings.Contains(line, "\n") {
		return line
	}
	return test + indent("\n? "+indent(first)+"\n: "+indent(second))
}

func (l editLoop) printed(edits []change) string {
	body, end := printEdits(edits), ".flatten()"
	if len(edits) == 1 && edits[0].operation != nil {
		body, end = edits[0].operation.String(), ""
	}
	if l.filter != c.True {
		body = l.filter.String() + ",\n" + body
	}
	if l.backwards {
		end = ".reverse()" + end
	}
	macro, names := "map", l.variablesFor(body)
	if names != l.item {
		macro = "transformList"
	}
	// That puts the list in parentheses if it needs them.
	start := strings.TrimSuffix(c.Method(l.list, macro).String(), ")")
	return enclosed(start+names+", ", body, ")") + end
}

// expressionsOf lists the CEL that some edits are made of.
func expressionsOf(edits []change) (all []*c.Expr) {
	for _, each := range edits {
		if each.loop != nil {
			all = append(all, each.loop.list, each.loop.filter)
		}
		all = slices.Concat(all, []*c.Expr{each.operation, each.condition}, expressionsOf(each.inner), expressionsOf(each.otherwise))
	}
	return slices.DeleteFunc(all, func(e *c.Expr) bool { return e == nil })
}

// place is a part of the object that is being patched, with its JSON pointer.
type place struct {
	value
	pointer *c.Expr
}

// at is the place of a key, which may come from a variable.
func (p place) at(key value) place {
	if name, is := key.text(); is {
		return place{value: p.field(name), pointer: c.Plus(p.pointer, c.Text("/"+notation.PointerStep(name)))}
	}
	return place{value: p.entry(key.cel), pointer: c.Plus(p.pointer, c.Text("/"), c.Call("jsonpatch.escapeKey", key.cel))}
}

func (p place) entry(key *c.Expr) value {
	parent := p.otherTypesAsNull(shape.Map)
	if parent.present == c.False {
		return null()
	}
	child := nonNull(parent.Item(), c.Index(parent.cel, key))
	child.present = c.In(key, parent.orZero())
	return child
}

// holds tests for a key, even one whose value is null.
func (p place) holds(key value) *c.Expr {
	child := p.at(key)
	if name, is := key.text(); is && child.mayBeNull() && child.present != c.False {
		parent := p.otherTypesAsNull(shape.Map)
		return c.And(parent.present, c.Has(parent.cel, name))
	}
	return child.present
}

// item is the place of an item of this list, which the caller can read.
func (p place) item(index *c.Expr, item value) place {
	return place{value: item, pointer: c.Plus(p.pointer, c.Text("/"), c.Call("string", index))}
}

func (p place) set(value *c.Expr) []change { return patchOperation("add", p.pointer, withValue(value)) }

// made adds an empty map or list where the object has none, as the old kinds do by themselves.
func (p place) made(empty *c.Expr) []change { return onlyIf(c.Not(p.present), p.set(empty)) }

func (p place) removed() []change { return patchOperation("remove", p.pointer) }
