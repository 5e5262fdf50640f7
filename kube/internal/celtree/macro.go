package celtree

func comprehension(name string, target *Expr, variable string, body *Expr) *Expr {
	if target.listsKeys() {
		target = target.args[0]
	}
	return build(Expr{form: macro, text: name, variable: variable, args: []*Expr{target, body}})
}

func (e *Expr) empty() bool { return e == EmptyMap || e.form == listLiteral && len(e.args) == 0 }

// listsKeys reports whether the expression is Keys of a map, for which the map itself can often stand.
func (e *Expr) listsKeys() bool {
	return e.form == macro && e.text == "map" && e.args[1].flat == e.variable
}

// Keys lists the keys of a map.
func Keys(of *Expr) *Expr {
	if of.empty() {
		return List()
	}
	return Holding(comprehension("map", of, "key", Name("key")), 0)
}

// sought is what a body compares its variable with, if that is all it does.
func sought(variable string, body *Expr) *Expr {
	if body.form == relation && body.text == "==" && body.args[0].flat == variable && body.args[1].Literal() {
		return body.args[1]
	}
	return nil
}

// someKept says with exists that the size of a filtered list is not 0. It is nil for any other expression.
func someKept(size *Expr) *Expr {
	if !size.IsSize() || size.args[0].form != macro || size.args[0].text != "filter" {
		return nil
	}
	filter := size.args[0]
	return Exists(filter.args[0], filter.variable, filter.args[1])
}

// Exists holds if the body does for some item.
func Exists(list *Expr, variable string, body *Expr) *Expr {
	switch {
	case list.empty(), body == False:
		return False
	case body == True:
		return Compare(Call("size", list), ">", Number(0))
	case sought(variable, body) != nil:
		return In(sought(variable, body), list)
	case list.form == listLiteral && body.form == disjunction && len(body.args) == 2 && body.args[1].Count(Name(variable)) == 0:
		if test := body.args[0]; test.is("==") && test.args[0].flat == variable && test.args[1].Count(Name(variable)) == 0 {
			return Or(In(test.args[1], list), body.args[1])
		}
	}
	return comprehension("exists", list, variable, body)
}

// All holds if the body does for every item.
func All(list *Expr, variable string, body *Expr) *Expr {
	switch {
	case list.empty(), body == True:
		return True
	case body == False:
		return Equal(Call("size", list), Number(0))
	case sought(variable, Not(body)) != nil:
		return Not(In(sought(variable, Not(body)), list))
	}
	return comprehension("all", list, variable, body)
}

// Loop is a macro's parts.
type Loop struct {
	List, Body *Expr
	Variable   string
}

// AsAll takes apart what All has made.
func (e *Expr) AsAll() (loop Loop, is bool) {
	if e.form != macro || e.text != "all" {
		return Loop{}, false
	}
	return Loop{List: e.args[0], Body: e.args[1], Variable: e.variable}, true
}

// Filter keeps the items for which the body holds.
func Filter(list *Expr, variable string, body *Expr) *Expr {
	if list.empty() || body == True {
		return list
	}
	return comprehension("filter", list, variable, body)
}

// Map replaces each item.
func Map(list *Expr, variable string, body *Expr) *Expr {
	if list.empty() || body.flat == variable {
		return list
	}
	return comprehension("map", list, variable, body)
}
