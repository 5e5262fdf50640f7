package expr

import (
	"encoding/json"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/kytop/kytop/kube/internal/field"
)

// origin is where in the object a value comes from. The zero value is for one that has nothing to do with the object.
type origin struct {
	// isField means that the value is that of the field at path, or stands in for it where it is missing.
	isField bool
	path    field.Path
	// items and members are those of a list or a map that the expression has put together.
	items   []origin
	members map[string]origin
	// reads are the other fields that it depends on.
	reads []Cause
}

func (o origin) causes() (all []Cause) {
	if o.isField {
		all = append(all, Cause{Path: o.path})
	}
	for _, item := range o.items {
		all = append(all, item.causes()...)
	}
	return Merged(append(all, o.reads...))
}

// wanting is causes for a value that should be a literal.
func (o origin) wanting(literal ref.Val) []Cause {
	if !o.isField || literal == types.NullValue || literal == types.String("") {
		return o.causes()
	}
	wanted, _ := json.Marshal(literal.Value())
	return Merged(append([]Cause{{Path: o.path, Wanted: wanted}}, o.reads...))
}

// presence is causes for a value of which it only matters whether it is there.
func (o origin) presence() []Cause {
	if o.isField {
		return []Cause{{Path: o.path, presence: true}}
	}
	return o.causes()
}

func (o origin) member(key string) origin {
	if known, is := o.members[key]; is {
		return known
	}
	if o.isField {
		return origin{isField: true, path: o.path.Then(field.Step{Key: key})}
	}
	return origin{reads: o.causes()}
}

// item takes the length of the list, as a function may have left some out.
func (o origin) item(index, length int) origin {
	switch {
	case o.isField:
		return origin{isField: true, path: o.path.Then(field.Step{InList: true, Index: index})}
	case len(o.items) == length && index >= 0 && index < length:
		return o.items[index]
	}
	return origin{reads: o.causes()}
}

func (o origin) allItems(length int) []origin {
	items := make([]origin, length)
	for i := range items {
		items[i] = o.item(i, length)
	}
	return items
}

func (o origin) alsoReading(causes []Cause) origin {
	o.reads = Merged(slices.Concat(o.reads, withoutWants(causes)))
	return o
}

func (s *scope) readBy(nodes ...ast.Expr) (causes []Cause) {
	for _, node := range nodes {
		causes = append(causes, s.originOf(node).causes()...)
	}
	return causes
}

func (s *scope) originOf(node ast.Expr) origin {
	s.run.meter.spend(valueWork)
	switch node.Kind() {
	case ast.IdentKind:
		return s.originOfName(node.AsIdent())
	case ast.SelectKind:
		selected := s.originOf(node.AsSelect().Operand()).member(node.AsSelect().FieldName())
		if node.AsSelect().IsTestOnly() {
			return origin{reads: selected.presence()}
		}
		return selected
	case ast.ListKind:
		var list origin
		for _, element := range node.AsList().Elements() {
			list.items = append(list.items, s.originOf(element))
		}
		return list
	case ast.MapKind:
		return s.originOfMap(node.AsMap())
	case ast.CallKind:
		return s.originOfCall(node)
	case ast.ComprehensionKind:
		return s.originOfLoop(node)
	}
	return origin{}
}

func (s *scope) originOfMap(written ast.MapExpr) origin {
	built := origin{members: map[string]origin{}}
	for _, entry := range written.Entries() {
		member := s.originOf(entry.AsMapEntry().Value())
		built.members[textOf(s.value(entry.AsMapEntry().Key()))] = member
		built = built.alsoReading(member.causes())
	}
	return built
}

func (s *scope) originOfCall(node ast.Expr) origin {
	operands := operandsOf(node.AsCall())
	switch node.AsCall().FunctionName() {
	case operators.Index, operators.OptIndex, operators.OptSelect:
		return s.originOfPart(operands[0], operands[1])
	case "dyn", "value", "optional.of", "optional.ofNonZeroValue":
		return s.originOf(operands[0])
	case "hasValue":
		return origin{reads: s.originOf(operands[0]).presence()}
	case orValueFunction, "or":
		if optional, is := s.value(operands[0]).(*types.Optional); is && !optional.HasValue() {
			return s.originOfFallback(operands[0], operands[1])
		}
		return s.originOf(operands[0])
	case operators.Conditional:
		return s.originOfChoice(operands)
	case operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot:
		return s.originOfTruth(node)
	case operators.Add:
		if s.value(node).Type() == types.ListType {
			return s.originOfJoined(operands)
		}
	case "flatten":
		return s.originOfFlattened(operands[0])
	}
	return origin{reads: Merged(s.readBy(operands...))}
}

func (s *scope) originOfPart(whole, key ast.Expr) origin {
	from := s.originOf(whole)
	switch key := s.value(key).(type) {
	case types.String:
		from = from.member(string(key))
	case types.Int:
		from = from.item(int(key), sizeOf(unwrapped(s.value(whole))))
	default:
		from = origin{reads: from.causes()}
	}
	return from.alsoReading(s.readBy(key))
}

func unwrapped(value ref.Val) ref.Val {
	if optional, is := value.(*types.Optional); is && optional.HasValue() {
		return optional.GetValue()
	}
	return value
}

// originOfFallback keeps the missing field in view, unless a list from elsewhere takes its place.
func (s *scope) originOfFallback(missing, fallback ast.Expr) origin {
	if value := unwrapped(s.value(fallback)); value.Type() == types.ListType && sizeOf(value) > 0 {
		return s.originOf(fallback).alsoReading(s.readBy(missing))
	}
	return s.originOf(missing).alsoReading(s.readBy(fallback))
}

func (s *scope) originOfChoice(args []ast.Expr) origin {
	condition, isTruth := s.value(args[0]).(types.Bool)
	if !isTruth {
		return s.originOfTruth(args[0])
	}
	chosen := s.originOf(branch(args, bool(condition)))
	if chosen.isField || len(chosen.causes()) > 0 {
		return chosen
	}
	// In has(x) ? x : false, the constant stands in for the field.
	decided, other := s.originOfTruth(args[0]), s.originOf(branch(args, !bool(condition)))
	leadsToOther := func(cause Cause) bool { return cause.presence && cause.Path.Holds(other.path) }
	if other.isField && len(chosen.items) == 0 && slices.ContainsFunc(decided.reads, leadsToOther) {
		return other
	}
	return chosen.alsoReading(decided.reads)
}

// originOfTruth has the fields that would have to change for a condition to come out the other way.
func (s *scope) originOfTruth(node ast.Expr) origin {
	return origin{reads: withoutWants(s.blame(node, s.value(node) != types.True).causes)}
}

func (s *scope) originOfJoined(lists []ast.Expr) (joined origin) {
	for _, list := range lists {
		joined.items = append(joined.items, s.originOf(list).allItems(sizeOf(s.value(list)))...)
	}
	if len(joined.items) == 0 {
		joined.reads = Merged(s.readBy(lists...))
	}
	return joined
}

func (s *scope) originOfFlattened(list ast.Expr) (flat origin) {
	outer, values := s.originOf(list), valuesIn(s.value(list))
	for i, value := range values {
		if inner := outer.item(i, len(values)); value.Type() == types.ListType {
			flat.items = append(flat.items, inner.allItems(sizeOf(value))...)
		} else {
			flat.items = append(flat.items, inner)
		}
	}
	if len(flat.items) == 0 {
		flat.reads = outer.causes()
	}
	return flat
}
