package convert

import (
	jmespath "github.com/kyverno/go-jmespath"

	c "github.com/kytop/kytop/kube/internal/celtree"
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
		return q.unknown("a function of the members of a multiselect list, some of which may be null")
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
		if made.members != nil {
			made = q.unknown("a multiselect list inside a projection")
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
func (q *query) merged(v value) value {
	otherwise := v.fallbackOrNull()
	if otherwise.present != c.True || otherwise.Type != v.Type && v.Type != shape.Unknown {
		return q.unknown("a JMESPath default of another type in a projection or a foreach")
	}
	whole := nonNull(v.Shape, c.If(v.present, v.cel, otherwise.cel))
	whole.NoWildcards, whole.errorFree = v.NoWildcards && otherwise.NoWildcards, v.errorFree
	return whole
}

func (q *query) flatten(of value) value {
	list, is := q.asList(of)
	switch {
	case !is:
		return list
	case list.members != nil:
		return q.joined(list)
	case list.Item().Type == shape.List:
		return list.through(list.Item().Item(), flattened)
	case list.Item().Type == shape.Unknown:
		return list.through(shape.Shape{}, mixed)
	}
	return list
}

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
		if member.fallback != nil || member.Type != shape.List && member.Type != shape.Unknown {
			return q.unknown("a multiselect list whose members are not lists")
		}
		part, item := member.assumingType(shape.List).orZero(), member.Item()
		if member.Type == shape.Unknown {
			part = mixed(c.List(part))
		}
		if i > 0 {
			item = shape.Either(list.Item(), item)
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

func (q *query) multiselect(n node, current *value) value {
	// It has no cel, as only a flattening takes it.
	list := nonNull(shape.ListOf(shape.Shape{}), c.Name("<a multiselect list>"))
	if current != nil {
		list.present, list.errorFree, current = current.present, current.errorFree, new(current.assumingPresent())
	}
	for _, child := range n.Children {
		member := q.evaluateOrNull(child, current)
		list.members = append(list.members, member)
		list.errorFree = c.And(list.errorFree, c.Implies(list.present, member.errorFree))
	}
	return list
}

// values is null for what is no map.
func (q *query) values(of value) value {
	if of.fallback != nil {
		return q.unknown("a projection of a JMESPath default")
	}
	entries := of.otherTypesAsNull(shape.Map)
	if entries.present == c.False {
		return null()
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

// truth is a condition, which says nothing unless it is errorFree.
type truth struct{ yes, errorFree *c.Expr }

// truth tests an expression as a filter does.
func (q *query) truth(n node, current *value) truth {
	switch n.NodeType {
	case jmespath.ASTNotExpression:
		inner := q.truth(n.Children[0], current)
		return truth{yes: c.Not(inner.yes), errorFree: inner.errorFree}
	case jmespath.ASTAndExpression:
		left, right := q.truth(n.Children[0], current), q.truth(n.Children[1], current)
		return truth{yes: c.And(left.yes, right.yes), errorFree: c.And(left.errorFree, c.Implies(left.yes, right.errorFree))}
	case jmespath.ASTOrExpression:
		left, right := q.truth(n.Children[0], current), q.truth(n.Children[1], current)
		return truth{yes: c.Or(left.yes, right.yes), errorFree: c.And(left.errorFree, c.Or(left.yes, right.errorFree))}
	case jmespath.ASTComparator:
		return q.comparator(n, current)
	}
	v := q.evaluateOrNull(n, current)
	return truth{yes: v.test(truthy), errorFree: v.errorFree}
}

// logic is a condition as a value. That is a bool unless an && gives its operand, or an ordering gives null.
func (q *query) logic(n node, current *value) value {
	for _, child := range n.Children {
		operand := q.evaluateOrNull(child, current)
		wanted := map[jmespath.ASTNodeType]shape.Type{jmespath.ASTAndExpression: shape.Bool, jmespath.ASTComparator: shape.Number}[n.NodeType]
		isEquality := n.NodeType == jmespath.ASTComparator && !isOrdering(n)
		if n.NodeType != jmespath.ASTNotExpression && !isEquality && (operand.Type != wanted || operand.present != c.True) {
			return q.unknown("an && or an ordering in JMESPath that may give something other than true or false")
		}
	}
	tested := q.truth(n, current)
	result := nonNull(boolShape, tested.yes)
	result.errorFree = tested.errorFree
	return result
}
