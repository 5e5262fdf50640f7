package convert

import (
	"slices"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/shape"
)

// through makes a list of a list, and keeps its absence.
func (v value) through(item shape.Shape, change func(list *c.Expr) *c.Expr) value {
	changed := value{Shape: shape.ListOf(item), cel: change(v.cel), present: v.present, keysFound: c.True, errorFree: v.errorFree, name: v.name}
	changed.Unordered = v.Unordered
	if v.present != c.True {
		changed.orEmpty = change(v.orZero())
	}
	return changed
}

// asList is null where the value is no list. It reports false if that is everywhere.
func (q *query) asList(v value) (list value, is bool) {
	if v.fallback != nil {
		v = q.merged(v)
	}
	if list = v.otherTypesAsNull(shape.List); list.present == c.False {
		none := null()
		none.errorFree = v.errorFree
		return none, false
	}
	return list, true
}

// project evaluates an expression on each item that passes a filter, and drops the nulls.
func (q *query) project(of value, filter *node, each node) (result value) {
	list, is := q.asList(of)
	if !is {
		return list
	}
	if list.mayHoldNulls && !q.dropsNull(each) {
		return q.unknown("a function of each value of a map, or of the members of a multiselect list, some of which may be null")
	}
	if list.members != nil {
		return q.projectMembers(list, filter, each)
	}
	q.within(list, func(name string, item value) {
		kept := truth{yes: c.True, errorFree: c.True}
		if filter != nil {
			kept = q.truth(*filter, &item)
		}
		made := q.evaluateOrNull(each, &item)
		if made.fallback != nil {
			made = q.merged(made)
		}
		result = list.through(made.Shape, func(list *c.Expr) *c.Expr {
			return c.Map(c.Filter(list, name, c.And(kept.yes, made.present)), name, made.cel)
		})
		result.errorFree = c.And(list.errorFree, c.All(list.orZero(), name, c.And(kept.errorFree, c.Implies(kept.yes, made.errorFree))))
		if !c.Same(made.cel, item.cel) {
			result.name = plural(made)
		}
	})
	return result
}

func plural(item value) string {
	if item.Type == shape.List || item.Type == shape.Unknown || item.name == "" {
		return item.name
	}
	return item.name + "s"
}

func (q *query) dropsNull(each node) bool {
	trial := query{builder: q.scratch(), holes: q.holes}
	made := trial.evaluateOrNull(each, new(null()))
	return made.errorFree == c.True && made.present == c.False && made.fallback == nil
}

// merged makes one expression of a value and its stand-in.
func (q *query) merged(v value) value { return q.paid(v.collapsed) }

func (q *query) flatten(of value) value {
	list, is := q.asList(of)
	switch {
	case !is:
		return list
	case list.members != nil && lists.All(list.members, mayBeList):
		return q.joined(list)
	case list.members != nil && !slices.ContainsFunc(list.members, mayBeList):
		return list
	case list.Item().Type == shape.List && list.Item().Item().Type != shape.Unknown:
		return list.through(list.Item().Item(), flattened)
	case list.Item().Type == shape.Unknown, list.Item().Type == shape.List:
		return list.through(shape.Shape{Partial: list.Item().Partial, Built: list.Item().Built || list.Item().Item().Built}, mixed)
	}
	return list
}

func mayBeList(v value) bool { return v.collapsed().mayBe(shape.List) }

func flattened(list *c.Expr) *c.Expr {
	if c.Same(list, c.List()) {
		return list
	}
	return c.Method(list, "flatten")
}

// mixed is flattened for items of unknown types. Without dyn, the compiler would give them all the type of their first use.
func mixed(list *c.Expr) *c.Expr {
	if c.Same(list, c.List()) {
		return list
	}
	return c.Call("dyn", flattened(list))
}

// oneOrMany is a list of a value, or the value itself if it is a list.
func oneOrMany(unknown value) value {
	list := nonNull(shape.ListOf(shape.Shape{}), mixed(c.List(unknown.cel)))
	list.name = "values"
	return list
}

// joined flattens a multiselect list of lists, as in spec.[containers, initContainers][].
func (q *query) joined(multiselect value) value {
	var parts []*c.Expr
	list := multiselect
	list.members = nil
	for i, member := range multiselect.members {
		member = member.collapsed()
		part, item := member.assumingType(shape.List).orZero(), member.Item()
		if member.Type == shape.Unknown {
			part = mixed(c.List(part))
		}
		if i > 0 {
			item = commonItem(list.Item(), item)
		}
		parts, list.Shape, list.name = append(parts, part), shape.ListOf(item), member.name
		list.mayHoldNulls = list.mayHoldNulls || member.present != c.True
	}
	if singular(list.name) == "container" {
		list.name = "containers"
	}
	list.cel = q.shortened(list.name, c.Plus(parts...))
	return list
}

// values is null for what is no map.
func (q *query) values(of value) value {
	entries := of.otherTypesAsNull(shape.Map)
	switch {
	case entries.present == c.False:
		return null()
	case entries.keyField != "", entries.Partial && entries.fields != nil:
		return q.partialValues(entries)
	case entries.Partial:
		q.mindWhole(entries)
	}
	keys := nonNull(shape.ListOf(wildcardFreeText), c.List())
	keys.name = "names"
	var result value
	q.within(keys, func(name string, key value) {
		result = entries.through(entries.Item(), func(all *c.Expr) *c.Expr {
			if all == c.EmptyMap {
				return c.List()
			}
			return c.Map(all, name, c.Index(entries.cel, key.cel))
		})
	})
	result.name, result.Unordered = "values", true
	return result
}

const randomOrder = "It depends on the order of a map's keys or values, which is random in the old rule and in the new policy. Sort them."

// mindOrder is for two values that are compared whole.
func (b builder) mindOrder(one, other value) {
	mayHaveSeveral := func(v value) bool {
		items, isWritten := v.writtenList()
		return v.mayBe(shape.List) && (!isWritten || len(items) > 1)
	}
	if (one.Unordered || other.Unordered) && mayHaveSeveral(one) && mayHaveSeveral(other) {
		b.differs(randomOrder)
	}
}
