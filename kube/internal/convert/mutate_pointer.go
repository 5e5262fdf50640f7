package convert

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/internal/shape"
)

// spot is where a JSON pointer leads, after the earlier operations of its patch.
type spot struct {
	place
	// key is the pointer as it is written, and step its last part.
	key, parentKey, step string
	there, parentThere   *c.Expr
	inList               bool
	// rewritten marks what lies in the value of an earlier operation.
	rewritten bool
	// own has the depths of the loops whose index is in the pointer.
	own []int
}

// listUse is what the operations of a patch do to one list.
type listUse struct {
	// indexes are the steps by which its items are read, and shifts those at which one is inserted or removed.
	indexes, shifts []string
	grown, shared   bool
}

func (l *listUse) resize(step string) {
	if step == "-" {
		l.grown = true
	} else {
		l.shifts = append(l.shifts, step)
	}
}

// isShared reports whether several elements of a foreach come to the same spot.
func (p *patcher) isShared(at spot) bool { return len(at.own) < len(p.around) }

// walk follows a pointer. For an add it makes the parents that are missing.
func (p *patcher) walk(steps []string, adds bool) spot {
	at := spot{place: p.root, there: c.True}
	for i, step := range steps {
		isLast := i == len(steps)-1
		at = p.next(at, step, adds && isLast)
		if adds && !isLast {
			p.make(&at, steps[i+1])
		}
	}
	return at
}

func (p *patcher) next(parent spot, step string, inserts bool) spot {
	at := spot{key: parent.key + "/" + step, parentKey: parent.key, step: step, rewritten: parent.rewritten, own: parent.own}
	at.parentThere = c.Or(c.Bool(p.made[parent.key]), parent.present)
	if at.inList = p.isIndex(parent, step); at.inList {
		p.intoList(parent, &at, inserts)
	} else {
		key := p.asText(p.template(notation.PointerKey(step)))
		at.place, at.there = parent.at(key), parent.holds(key)
		// Kyverno escapes nothing in what a variable holds.
		if hasVariable(step) {
			at.pointer = c.Plus(parent.pointer, p.asText(p.template("/"+step)).cel)
		}
	}
	if v, is := p.changed[at.key]; is {
		at.value, at.there, at.rewritten = v, v.present, true
	}
	at.there = c.Or(c.Bool(p.made[at.key]), at.there)
	return at
}

func (p *patcher) isIndex(parent spot, step string) bool {
	return parent.Type == shape.List || parent.Type != shape.Map && listStep.MatchString(step)
}

// loopOfIndex finds the foreach whose index a step is.
func (p *patcher) loopOfIndex(step string) int {
	name := strings.Trim(step, "{ }")
	if name == "elementIndex" {
		return len(p.around) - 1
	}
	for depth := range p.around {
		if name == fmt.Sprint("elementIndex", depth) {
			return depth
		}
	}
	return -1
}

func (p *patcher) intoList(parent spot, at *spot, inserts bool) {
	use, list, depth := p.lists[parent.key], parent.otherTypesAsNull(shape.List), p.loopOfIndex(at.step)
	if use == nil {
		use = &listUse{shared: p.isShared(parent)}
		p.lists[parent.key] = use
	}
	number, err := strconv.Atoi(at.step)
	at.value, at.pointer = null(), c.Plus(parent.pointer, c.Text("/"+at.step))
	items := p.shortList(list).cel
	index, size := c.Number(float64(number)), c.Call("size", items)
	switch {
	case inserts && (at.step == "-" || at.step == "-1" || at.step == "0"):
		at.there = c.False
		at.step = strings.TrimSuffix(at.step, "1")
		return
	case depth >= 0:
		index = c.Name(p.around[depth].index)
		at.pointer, at.own = parent.item(index, null()).pointer, appendNew(slices.Clone(at.own), depth)
	case err != nil:
		p.unsupported("the step %s into a list in a JSON patch", at.step)
	}
	isOther := func(other string) bool { return other != at.step && (depth >= 0 || number < 0 || !isPlace(other)) }
	isOwn := depth >= 0 && !at.rewritten && p.around[depth].goesThrough(list)
	// The API server wants a container.
	isSure := list.Always && list.present == c.True && at.step == "0"
	p.entangled = p.entangled || len(use.shifts) > 0 || use.grown && !isOwn && !isSure || slices.ContainsFunc(use.indexes, isOther)
	use.indexes = appendNew(use.indexes, at.step)
	if isOwn {
		at.value, at.there = p.around[depth].element, c.True
		return
	}
	at.there = c.Compare(size, ">", index)
	switch {
	case number < 0:
		at.there, index = c.Compare(size, ">=", c.Number(float64(-number))), c.Minus(size, c.Number(float64(-number)))
	case isSure:
		at.there = c.True
	}
	if at.there != c.False {
		at.value = itemOf(list, c.Index(items, index))
		at.present = c.And(at.there, at.present)
	}
	if inserts && number > 0 && parent.present != c.True {
		p.differs(padsList, parent.name)
	}
}

const padsList = "Where the list %s is too short for the index in its JSON patch, Kyverno fills it with empty items. " +
	"The new policy ends in an error."

func isPlace(step string) bool {
	number, err := strconv.Atoi(step)
	return err == nil && number >= 0
}

// goesThrough reports whether the loop's index is one of a list's.
func (l enclosingLoop) goesThrough(list value) bool {
	return l.source != nil && list.present != c.False && c.Same(l.source, list.cel)
}

// make adds a parent where the object has none: a list if the next step is an index, and otherwise a map.
func (p *patcher) make(at *spot, next string) {
	empty := c.EmptyMap
	if listStep.MatchString(next) && at.Type != shape.Map || at.Type == shape.List {
		empty = c.List()
	}
	// A list that a foreach goes through is there.
	if depth := p.loopOfIndex(next); p.made[at.key] || depth >= 0 && !at.rewritten && p.around[depth].goesThrough(at.value) {
		return
	}
	edits := at.made(empty)
	switch {
	case len(edits) == 0:
		return
	// The API server refuses an empty container, just as it does a request on which the new policy fails.
	case at.inList && at.Field("name").Always && !p.errorsPass:
		return
	case at.inList && at.step != "0" && at.step != "-1":
		p.differs(padsList, strings.TrimPrefix(at.parentKey, "/"))
	}
	if p.made[at.key] = true; p.isShared(*at) && !at.rewritten {
		p.shared = append(p.shared, edits)
	} else {
		p.edits = append(p.edits, edits...)
	}
}

// mindShifts is for a foreach that inserts into a list or removes from it, and so moves what later elements point at.
func (p *patcher) mindShifts() {
	for _, key := range sortedKeys(p.lists) {
		use := p.lists[key]
		if !use.shared || len(use.indexes) == 0 || len(use.shifts) == 0 && !use.grown {
			continue
		}
		depth := p.loopOfIndex(use.indexes[0])
		switch {
		case depth >= 0 && len(use.shifts) == 0:
		case depth < 0 || depth != len(p.around)-1 || !slices.Equal(use.shifts, use.indexes) || strings.Count(key, "elementIndex") < depth:
			p.entangled = true
		case !p.around[depth].backwards:
			p.differs("Its foreach goes through %s in ascending order, so once Kyverno has removed or added an item, it hits the wrong ones. "+
				"The new policy goes backwards, as the rule means.", key)
			p.around[depth].backwards = true
		}
	}
}
