package convert

import c "github.com/kytop/kytop/kube/internal/celtree"

// longestShortText is more than any number, duration or entry of a policy's list has.
const longestShortText = 4096

// whereShort spares a long text a costly test that it cannot pass.
func whereShort(text *c.Expr, test func(short *c.Expr) *c.Expr) *c.Expr {
	if text.Bulk() == 0 {
		return test(text)
	}
	return c.And(c.Compare(c.Call("size", text), "<=", c.Number(longestShortText)), test(c.Holding(text, 0)))
}

func overCostLimit(expression *c.Expr) bool { return expression.Cost() > c.CostLimit }

// mindCost says so if a valid object can take an expression over CEL's limit. The old kinds have none.
func (r *remarks) mindCost(expression *c.Expr) {
	if overCostLimit(expression) {
		r.differsInUse("It searches data or annotations, which can be long enough to exceed CEL's cost limit. " +
			"The new policy then ends in an error, which Deny refuses however harmless the object is.")
	}
}
