package expr

import (
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// price pays for a call before it is made. A method's target is its first operand, and one that ended in an error is nil.
type price func(b *budget, operands []ref.Val)

// priceOf knows the functions whose work is not in proportion to their operands.
func priceOf(function string) price {
	switch function {
	case "size":
		return countsItems
	case operators.Equals, operators.NotEquals:
		return compares
	case operators.In:
		return looksUp
	case "matches", "find":
		return runsRegexp
	case "findAll", "regex.extract", "regex.extractAll", "regex.replace":
		return runsRegexpOften
	case "replace", "join", "indexOf", "lastIndexOf", "sets.contains", "sets.equivalent", "sets.intersects":
		return pairsUp
	case "distinct":
		return pairsWithItself
	case "split", "format", "sort", "@sortByAssociatedKeys":
		return expands
	case "lists.range":
		return counts
	case "quantity", "isQuantity":
		return parsesQuantity
	}
	return readsAll
}

func readsAll(b *budget, operands []ref.Val) {
	for _, operand := range operands {
		b.spend(celWeight(operand, b.limit-b.spent))
	}
}

func loops(nodes int) price {
	return func(b *budget, operands []ref.Val) { b.spend(product(sizeOf(operands[0]), nodes*scanWork)) }
}

func countsItems(b *budget, operands []ref.Val) { b.spend(len(textOf(operands[0]))) }

// compares pays for one side, as a comparison ends when either does.
func compares(b *budget, operands []ref.Val) { readsAll(b, operands[1:]) }

func looksUp(b *budget, operands []ref.Val) {
	if _, isMap := operands[1].(traits.Mapper); isMap {
		operands = operands[:1]
	}
	readsAll(b, operands)
}

func runsRegexp(b *budget, operands []ref.Val) {
	b.spendOnRegexp(textOf(operands[1]), len(textOf(operands[0])))
}

// runsRegexpOften allows for a search from each place in the text, and for a replacement at each.
func runsRegexpOften(b *budget, operands []ref.Val) {
	length := len(textOf(operands[0]))
	b.spendOnRegexp(textOf(operands[1]), product(length, 1+length/valueWork))
	b.spend(product(length, valueWork+product(length, len(textOf(operands[len(operands)-1])))/valueWork))
}

// pairsUp allows for each letter or item of the first operand to meet the whole of each other one.
func pairsUp(b *budget, operands []ref.Val) {
	readsAll(b, operands)
	for _, other := range operands[1:] {
		b.spend(product(sizeOf(operands[0]), celWeight(other, b.limit)-valueWork))
	}
}

func pairsWithItself(b *budget, operands []ref.Val) { pairsUp(b, []ref.Val{operands[0], operands[0]}) }

func expands(b *budget, operands []ref.Val) {
	for _, operand := range operands {
		b.spend(product(valueWork, celWeight(operand, b.limit-b.spent)))
	}
}

func counts(b *budget, operands []ref.Val) {
	count, _ := operands[0].(types.Int)
	b.spend(product(valueWork, int(max(0, min(count, mostWork)))))
}

func parsesQuantity(b *budget, operands []ref.Val) { b.spendOnQuantity(textOf(operands[0])) }

func textOf(value ref.Val) string {
	text, _ := value.(types.String)
	return string(text)
}

func sizeOf(value ref.Val) int {
	if sized, is := value.(traits.Sizer); is {
		size, _ := sized.Size().(types.Int)
		return int(size)
	}
	return 0
}

// celWeight is weight for CEL's values.
func celWeight(value ref.Val, bound int) int {
	sum := valueWork
	switch value := value.(type) {
	case types.String:
		sum += len(value)
	case types.Bytes:
		sum += len(value)
	case *types.Optional:
		if value.HasValue() {
			sum += celWeight(value.GetValue(), bound-sum)
		}
	case traits.MutableLister:
		// A macro is collecting it, and has paid for each item.
	case traits.Lister:
		for items := value.Iterator(); sum <= bound && items.HasNext() == types.True; {
			sum += celWeight(items.Next(), bound-sum)
		}
	case traits.Mapper:
		// The library would wrap each field of an object only for it to be counted.
		if fields, isPlain := value.(ref.Val).Value().(map[string]any); isPlain {
			return weight(fields, bound)
		}
		for keys := value.Iterator(); sum <= bound && keys.HasNext() == types.True; {
			key := keys.Next()
			sum += celWeight(key, bound-sum) + celWeight(value.Get(key), bound-sum)
		}
	}
	return sum
}
