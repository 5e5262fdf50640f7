package convert

import c "github.com/kytop/kytop/kube/internal/celtree"

// contextEntry mirrors loaders.variableLoader, for an entry that needs nothing but the request. One that comes to null is an error.
func (b builder) contextEntry(index int) value {
	entry := b.context[index]
	b.context, b.inRuleContext = b.context[:index], index < b.ruleEntries
	defined := entry.Variable
	switch {
	case defined == nil:
		return b.unknown("the context entry %s, which comes from %s", entry.Name, entry.Source())
	case defined.Value != nil && defined.JMESPath == "" && defined.Default == nil:
		return b.operand(defined.Value).failingIfNull()
	case defined.Value != nil, hasVariable(defined.JMESPath):
		return b.unknown("the context entry %s, which applies JMESPath to a value", entry.Name)
	}
	q := query{builder: b}
	q.inBareQuery = true
	v := q.read(defined.JMESPath)
	switch {
	case defined.Default == nil:
		return v.failingIfNull()
	case v.fallback != nil && c.And(v.errorFree, v.notNull()) != c.True:
		return b.unknown("the context entry %s, which has a default beside an || that may give null", entry.Name)
	case v.fallback != nil:
		return v
	}
	fallback := b.operand(defined.Default).failingIfNull()
	// The default does not replace an empty value, so no orValue may stand for the test.
	v.present, v.shortForms, v.fallback = c.And(v.errorFree, v.present), shortForms{}, &fallback
	v.keysFound, v.errorFree = c.True, fallback.errorFree
	return v
}

// notNull holds where the value or some fallback of it is present.
func (v value) notNull() *c.Expr {
	if v.fallback == nil {
		return v.present
	}
	return c.Or(v.present, v.fallback.notNull())
}

func (v value) failingIfNull() value {
	errorFree := c.And(v.errorFree, v.notNull())
	if v.fallback == nil && v.present != c.False {
		v = v.assumingPresent()
	}
	v.keysFound, v.errorFree = c.True, errorFree
	return v
}
