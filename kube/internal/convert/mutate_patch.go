package convert

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/shape"
)

// patching is what a JSON patch or a foreach of them comes to.
type patching struct {
	// shared each make a parent that several elements write into. They run for all elements before any of the edits.
	shared    [][]change
	edits     []change
	errorFree *c.Expr
}

// enclosingLoop is a foreach around a JSON patch.
type enclosingLoop struct {
	*editLoop
	element value
	// source reads the list, if that is one of the object's as it stands.
	source *c.Expr
}

// patcher mirrors the old kinds' JSON patch, in which add makes missing parents, remove passes over a missing path,
// and replace, copy and test are errors without theirs. The new kinds have it the other way round in each case.
type patcher struct {
	builder
	patching
	text   patchText
	root   place
	around []enclosingLoop
	// changed has what earlier operations have put at a pointer, and made the parents that they have made.
	changed map[string]value
	made    map[string]bool
	lists   map[string]*listUse
	// entangled means that an operation depends on an earlier one in a way that cannot be told from the object as it was.
	entangled bool
}

func (b builder) newPatcher(text patchText, root place, around []enclosingLoop) *patcher {
	return &patcher{
		builder: b, patching: patching{errorFree: c.True}, text: text, root: root, around: around,
		changed: map[string]value{}, made: map[string]bool{}, lists: map[string]*listUse{},
	}
}

// filledIn holds where the variables of the whole text can be filled in.
func (p *patcher) filledIn() *c.Expr {
	var texts []any
	for _, operation := range p.text.operations {
		for _, word := range standIn.FindAllString(operation.Path+operation.From+string(operation.Value), -1) {
			texts = append(texts, p.text.restored(word))
		}
	}
	return p.resolves(texts)
}

func (p *patcher) requires(condition *c.Expr) { p.errorFree = c.And(p.errorFree, condition) }

func (p *patcher) apply(operation oldOperation) {
	steps := p.text.steps(operation.Path)
	if !strings.HasPrefix(operation.Path, "/") || !p.affords(c.Length(p.errorFree)+len(steps)*stepEffort) || len(steps) > 2*deepestPattern {
		p.unsupported("a JSON patch whose path is the whole object, a variable or over %d steps long", 2*deepestPattern)
		return
	}
	if operation.Value == nil && (operation.Op == "add" || operation.Op == "replace") {
		p.unsupported("a JSON patch that has no value for %s", operation.Op)
		return
	}
	switch operation.Op {
	case "add":
		to := p.walk(steps, true)
		p.put(to, p.valueOf(operation.Value, to), "add")
	case "replace":
		to := p.walk(steps, false)
		p.requires(to.there)
		p.put(to, p.valueOf(operation.Value, to), "replace")
	case "remove":
		p.remove(p.walk(steps, false))
	case "test":
		at := p.walk(steps, false)
		p.entangled = p.entangled || p.changedBelow(at.key) || p.isShared(at)
		p.requires(c.And(at.parentThere, c.Equal(c.Dyn(at.orNull().cel), p.valueOf(operation.Value, at).cel)))
	case "copy", "move":
		p.transfer(operation)
	default:
		p.unsupported("the operation %q in a JSON patch", operation.Op)
	}
}

func (p *patcher) put(to spot, v value, op string) {
	p.edits = append(p.edits, patchOperation(op, to.pointer, withValue(v.cel))...)
	p.record(to, v, op == "add")
}

func (p *patcher) remove(at spot) {
	// Another element may have removed the key already.
	if p.isShared(at) && !at.inList {
		p.edits = append(p.edits, onlyIf(at.parentThere, append(at.set(c.Null), at.removed()...))...)
	} else {
		p.edits = append(p.edits, onlyIf(at.there, at.removed())...)
	}
	p.record(at, null(), true)
}

func (p *patcher) transfer(operation oldOperation) {
	if !strings.HasPrefix(operation.From, "/") {
		p.unsupported("a JSON patch that takes its value from the whole object or from a variable")
		return
	}
	from := p.walk(p.text.steps(operation.From), false)
	p.requires(from.there)
	moved := from.assumingPresent()
	p.entangled = p.entangled || p.changedBelow(from.key) || operation.Op == "move" && p.isShared(from)
	if operation.Op == "move" {
		p.record(from, null(), true)
	}
	// Neither makes a parent, and both kinds fail without one.
	wasEntangled := p.entangled
	to := p.walk(p.text.steps(operation.Path), false)
	p.entangled = wasEntangled
	p.edits = append(p.edits, patchOperation(operation.Op, to.pointer, c.Entry{Key: c.Name("from"), Value: from.pointer})...)
	p.record(to, moved, true)
}

func (p *patcher) changedBelow(key string) bool {
	keys := slices.Concat(sortedKeys(p.changed), sortedKeys(p.made))
	return slices.ContainsFunc(keys, func(other string) bool { return strings.HasPrefix(other, key+"/") })
}

// record remembers an operation for the later ones. One that resizes moves the items behind it, if it is in a list.
func (p *patcher) record(at spot, v value, resizes bool) {
	if at.inList && resizes {
		p.lists[at.parentKey].resize(at.step)
		return
	}
	isBelow := func(key string) bool { return key == at.key || strings.HasPrefix(key, at.key+"/") }
	p.entangled = p.entangled || p.isShared(at) && p.changedBelow(at.key)
	maps.DeleteFunc(p.changed, func(key string, _ value) bool { return isBelow(key) })
	maps.DeleteFunc(p.made, func(key string, _ bool) bool { return isBelow(key) })
	maps.DeleteFunc(p.lists, func(key string, _ *listUse) bool { return isBelow(key) })
	p.changed[at.key] = v.assumingNoError()
}

// valueOf reads a value as YAML would once the variables are in it. Between quotes, a variable becomes text.
func (p *patcher) valueOf(raw json.RawMessage, to spot) value {
	var written any
	_ = json.Unmarshal(raw, &written)
	v := p.documentWith(written, func(text string) value {
		filled := p.template(p.text.restored(text))
		isWhole := standIn.FindString(text) == text
		if !p.text.unquoted[text] {
			return p.asText(filled)
		}
		if _, err := strconv.ParseFloat(standIn.ReplaceAllString(text, "1"), 64); err == nil && (filled.mayBe(shape.Text) || !isWhole) {
			if to.Type != shape.Text && (strings.Contains(p.text.restored(text), "to_string(") || to.Type == shape.Number || to.Type == shape.Bool) {
				p.differs("%s has no quotes, so Kyverno reads its text as YAML. The new policy reads it as JSON.", p.text.restored(text))
				return nonNull(shape.Shape{}, c.Call("json.unmarshal", p.asText(filled).cel))
			}
			p.differs("%s has no quotes, so Kyverno reads its text as YAML, and makes a number or a bool of 12 or yes. "+
				"The new policy keeps it a string.", p.text.restored(text))
		}
		return filled
	})
	if !standIn.Match(raw) {
		spelled := constant(written)
		v.foreknown, v.present = spelled.foreknown, spelled.present
	}
	return v
}
