package celtree

import (
	"strings"
	"testing"
)

func TestCostGrowsWithTheTextAndThePattern(t *testing.T) {
	long, pattern := Field(Holding(Name("data"), 1<<20), "a"), Text(strings.Repeat("a", 20))
	search := Method(long, "matches", pattern)
	for _, each := range []struct {
		expression *Expr
		over       bool
	}{
		{expression: search},
		{expression: Method(long, "matches", Text(strings.Repeat("a", 40))), over: true},
		{expression: Or(search, Not(Method(long, "matches", Text(strings.Repeat("b", 20))))), over: true},
		{expression: Exists(Texts([]string{"a", "b"}), "item", search), over: true},
		{expression: Method(Name("short"), "matches", Text(strings.Repeat("a", 4000)))},
		{expression: Method(Call("string", Call("size", long)), "matches", Text(strings.Repeat("a", 40)))},
	} {
		if cost := each.expression.Cost(); cost > CostLimit != each.over {
			t.Errorf("%.80s costs %d", each.expression, cost)
		}
	}
}

func TestAlwaysTriesEveryCase(t *testing.T) {
	a, b := Name("a"), Name("b")
	if covered := Or(And(a, b), And(a, Not(b)), And(Not(a), b)); Always(covered) || !Always(Or(covered, And(Not(b), Not(a)))) {
		t.Error(covered)
	}
}
