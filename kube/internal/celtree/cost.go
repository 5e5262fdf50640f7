package celtree

// CostLimit is the cost at which Kubernetes and Kyverno end an expression with an error.
const CostLimit = 1_000_000

// ordinaryText is the length that is assumed of a text which is neither written out nor known to be long.
const ordinaryText = 64

// Holding marks an expression whose texts may have so many bytes in all. What is built from it inherits that.
func Holding(e *Expr, bytes int) *Expr {
	if e.bulk == bytes || e == TooLarge || e.Literal() {
		return e
	}
	marked := *e
	marked.bulk, marked.negated = bytes, nil
	return &marked
}

// Bulk is how many bytes the expression's texts may have, or 0 if they are not known to be long.
func (e *Expr) Bulk() int { return e.bulk }

// Cost is about what CEL charges for reading the longest texts that the expression may meet.
func (e *Expr) Cost() int { return e.cost }

func (e *Expr) length() int {
	if e.form == textLiteral {
		return len(e.text)
	}
	return max(e.bulk, ordinaryText)
}

func (e *Expr) weigh() {
	for _, arg := range e.args {
		e.bulk, e.cost = max(e.bulk, arg.bulk), e.cost+arg.cost
	}
	if e.bulk > 0 {
		e.cost += e.ownCost()
	}
	// A loop over the request's texts reads each once. One over a written list reads the same text again.
	if e.form == macro && e.args[0].form == listLiteral {
		e.cost *= len(e.args[0].args)
	}
	// No sum of these can overflow.
	e.cost = min(e.cost, CostLimit*CostLimit)
	if e.Boolean() || e.IsSize() {
		e.bulk = 0
	}
}

// ownCost follows cel-go's runtimecost.go and the API server's library.CostEstimator.
func (e *Expr) ownCost() int {
	const bytesPerUnit, patternBytesPerUnit = 10, 4
	units := func(text *Expr, per int) int { return (text.length() + per - 1) / per }
	switch e.text {
	case "matches":
		return units(e.args[0], bytesPerUnit) * units(e.args[1], patternBytesPerUnit)
	case "contains":
		return units(e.args[0], bytesPerUnit) * units(e.args[1], bytesPerUnit)
	case "replace", "split":
		return 2 * units(e.args[0], bytesPerUnit)
	case "+", "lowerAscii", "upperAscii", "isQuantity", "quantity", "isSemver", "semver":
		return e.bulk / bytesPerUnit
	}
	return 0
}
