package convert

import (
	jmespath "github.com/kyverno/go-jmespath"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/shape"
)

func (q *query) index(list value, index int) value {
	if list.Unordered {
		q.differs(randomOrder)
	}
	place := constant(float64(index))
	if hole := firstHoleIndex - index; hole >= 0 && hole < len(q.holes) {
		place = q.holes[hole]
	}
	if place.Type != shape.Number || place.Fractional || place.present != c.True {
		return q.unknown("an index from a variable that may be something other than a whole number")
	}
	return q.branches(list, func(list value) value {
		if list = list.otherTypesAsNull(shape.List); list.present == c.False {
			return null()
		}
		size, zero := c.Call("size", list.cel), c.Number(0)
		at, isWithin := place.cel, c.Compare(size, ">=", c.Number(float64(index+1)))
		switch {
		case place.written == nil:
			at = c.If(c.Compare(at, "<", zero), c.Arithmetic(size, "+", at), at)
			isWithin = c.And(c.Compare(place.cel, "<", size), c.Compare(at, ">=", zero))
		case index < 0:
			at, isWithin = c.Minus(size, c.Number(float64(-index))), c.Compare(size, ">=", c.Number(float64(-index)))
		}
		item := itemOf(list, c.Index(list.cel, at))
		item.present = c.And(list.present, isWithin, item.present)
		return item
	})
}

// slice takes a start, an end and a step, any of which may be left out.
func (q *query) slice(of value, bounds []*int) value {
	list, is := q.asList(of)
	if !is {
		return list
	}
	if step := bounds[2]; step != nil && *step != 1 {
		return q.unknown("a slice with a step")
	}
	if list.Unordered {
		q.differs(randomOrder)
	}
	return list.through(list.Item(), func(all *c.Expr) *c.Expr {
		size := c.Call("size", all)
		place := func(bound *int, otherwise *c.Expr) *c.Expr {
			if bound == nil {
				return otherwise
			}
			distance := c.Number(float64(max(*bound, -*bound)))
			if *bound < 0 {
				return c.If(c.Compare(size, ">", distance), c.Minus(size, distance), c.Number(0))
			}
			return c.If(c.Compare(size, ">", distance), distance, size)
		}
		start, end := place(bounds[0], c.Number(0)), place(bounds[1], size)
		if bounds[0] != nil && bounds[1] != nil {
			end = c.If(c.Compare(end, "<", start), start, end)
		}
		return loose(c.Method(all, "slice", start, end))
	})
}

// entryAt is field for a key that is worked out, and is a text.
func (q *query) entryAt(of, key value) value {
	if name, isWritten := key.text(); isWritten && of.keyField == "" {
		return q.field(of, name)
	}
	if of = of.collapsed().otherTypesAsNull(shape.Map); of.present == c.False {
		return of.field("")
	}
	if of.Partial && of.keyField == "" {
		return q.unknown("a variable that names a field of the images variable")
	}
	has, child := c.In(key.cel, of.cel), itemOf(of, c.Holding(c.Index(of.cel, key.cel), of.Bulk))
	if of.keyField != "" {
		q.within(of.assumingType(shape.List), func(name string, item value) {
			isSought := c.Equal(c.Field(item.cel, of.keyField), key.cel)
			has, child.cel = c.Exists(of.cel, name, isSought), c.Index(c.Filter(of.cel, name, isSought), c.Number(0))
		})
	}
	child.present, child.keysFound = c.And(of.present, has, child.present), c.And(of.keysFound, c.Implies(of.present, has))
	child.errorFree = of.errorFree
	return child
}

// picked evaluates the members of a multiselect, which is null if what it selects from is.
func (q *query) picked(members []node, current *value, whole func([]value) value) value {
	present, errorFree := c.True, c.True
	if current != nil {
		from := current.collapsed()
		present, errorFree, current = from.present, from.errorFree, new(from.assumingPresent())
	}
	if present == c.False {
		return null().failingUnless(errorFree)
	}
	result := whole(lists.Map(members, func(n node) value {
		member := q.withoutTimeTypes(q.evaluateOrNull(n, current))
		errorFree = c.And(errorFree, c.Implies(present, member.errorFree))
		return member.assumingNoError()
	}))
	result.present, result.errorFree = present, errorFree
	return result
}

func (q *query) multiselect(n node, current *value) value {
	return q.picked(n.Children, current, func(members []value) value {
		list := listOf(members)
		list.members = members
		return list
	})
}

func (q *query) hash(n node, current *value) value {
	return q.picked(lists.Map(n.Children, func(pair node) node { return pair.Children[0] }), current, func(members []value) value {
		fields := map[string]value{}
		for i, pair := range n.Children {
			if key := pair.Value.(string); holeForm.MatchString(key) {
				return q.unknown("a variable that names a key of a multiselect hash")
			}
			fields[pair.Value.(string)] = members[i]
		}
		return recordOf(fields)
	})
}

// projectMembers is project for a list whose items are known one by one.
func (q *query) projectMembers(list value, filter *node, each node) value {
	var parts []*c.Expr
	var item shape.Shape
	errorFree := c.True
	for _, member := range list.members {
		kept := truth{yes: c.True, errorFree: c.True}
		if filter != nil {
			kept = q.truth(*filter, &member)
		}
		made := q.evaluateOrNull(each, &member).collapsed()
		errorFree = c.And(errorFree, kept.errorFree, c.Implies(kept.yes, made.errorFree))
		if made.present == c.False {
			continue
		}
		if item = commonOf(item, made.Shape); parts == nil {
			item = made.Shape
		}
		parts = append(parts, c.If(c.And(kept.yes, made.present), c.List(loose(made.cel)), c.List()))
	}
	if parts == nil {
		parts = append(parts, c.List())
	}
	result := nonNull(shape.ListOf(item), c.Plus(parts...))
	result.Unordered = list.Unordered
	result.present, result.errorFree = list.present, c.And(list.errorFree, c.Implies(list.present, errorFree))
	return result
}

// byExpression is a function that takes a list and an expression for each of its items.
func (q *query) byExpression(name string, args []node, current *value) value {
	if name == "map" && len(args) == 2 {
		args = []node{args[1], args[0]}
	} else if name != "sort_by" && name != "min_by" && name != "max_by" {
		return q.unknown("the JMESPath function %s", name)
	}
	if len(args) != 2 || args[1].NodeType != jmespath.ASTExpRef {
		return failure()
	}
	apply := func(q *query, list []value) (result value) {
		q.within(list[0], func(variable string, item value) {
			made := q.evaluateOrNull(args[1].Children[0], &item).collapsed()
			if name != "map" {
				result = q.sortedBy(name, list[0], variable, made)
			} else {
				entries, common := ofCommonShape([]value{made})
				result = nonNull(shape.ListOf(common), c.Map(list[0].cel, variable, entries[0]))
				result.Unordered = list[0].Unordered
			}
			result = result.failingUnless(c.All(list[0].cel, variable, made.errorFree))
		})
		return result
	}
	return q.branches(q.evaluateOrNull(args[0], current), func(list value) value {
		return q.checked(builtin{takes: taking(aList), apply: apply}, []value{list})
	})
}

func (q *query) sortedBy(function string, list value, variable string, key value) value {
	q.differs("Where %s finds two keys equal, or one missing, the new policy may choose another order than Kyverno, or fail.", function)
	sorted := nonNull(shape.ListOf(list.Item()), loose(c.Method(list.cel, "sortBy", c.Name(variable), key.cel)))
	if place, picksOne := map[string]int{"min_by": 0, "max_by": -1}[function]; picksOne {
		return q.index(sorted, place)
	}
	return sorted
}
