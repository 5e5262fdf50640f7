package celtree

// Mixed drops the dyn() around the entries of map and list literals, for a compiler that takes literals of mixed types.
func Mixed(e *Expr) *Expr {
	if e.form != mapLiteral && e.form != listLiteral {
		return e
	}
	args := make([]*Expr, len(e.args))
	for i, arg := range e.args {
		if arg.form == call && arg.text == "dyn" {
			arg = arg.args[0]
		}
		args[i] = Mixed(arg)
	}
	return build(Expr{form: e.form, text: e.text, args: args})
}
