package celtree

import "strings"

// width is where a line is broken, if it can be. It leaves room for the indentation of a manifest.
const width = 100

// String is the expression on as many lines as make it easy to read.
func (e *Expr) String() string { return e.wrapped(width) }

// operand puts text, which is e in print, in parentheses if it binds less tightly than its parent.
func (e *Expr) operand(parent form, text string) string {
	// An && within an || gets them too, since few readers trust the precedence.
	loose := e.form > parent && e.form >= negation || e.form == parent && parent >= relation
	if !loose && (e.form != conjunction || parent != disjunction) {
		return text
	}
	// What someone else wrote may end in a comment.
	if e.form == verbatim && strings.Contains(text, "//") {
		text += "\n"
	}
	return "(" + strings.ReplaceAll(text, "\n", "\n ") + ")"
}

func (e *Expr) print(show func(*Expr) string) string {
	shown := make([]string, len(e.args))
	for i, arg := range e.args {
		shown[i] = show(arg)
		// What someone else wrote may end in a comment.
		if e.form == call && arg.form == verbatim && strings.Contains(shown[i], "//") {
			shown[i] += "\n"
		}
		if e.form >= negation || i == 0 && (e.form == member || e.form == macro) {
			shown[i] = arg.operand(e.form, shown[i])
		}
	}
	switch e.form {
	case listLiteral:
		return "[" + strings.Join(shown, ", ") + "]"
	case mapLiteral:
		return e.text + "{" + strings.Join(paired(shown), ", ") + "}"
	case call:
		return e.text + "(" + strings.Join(shown, ", ") + ")"
	case member:
		return shown[0] + "." + e.text + "(" + strings.Join(shown[1:], ", ") + ")"
	case macro:
		return shown[0] + "." + e.text + "(" + e.variable + ", " + shown[1] + ")"
	case negation:
		return "!" + shown[0]
	case conditional:
		return shown[0] + " ? " + shown[1] + " : " + shown[2]
	}
	return strings.Join(shown, " "+e.text+" ")
}

func (e *Expr) wrapped(room int) string {
	if len(e.flat) <= room {
		return e.flat
	}
	part := func(i int) string { return e.args[i].operand(e.form, e.args[i].wrapped(room-2)) }
	switch e.form {
	case conjunction, disjunction, sum:
		parts := make([]string, len(e.args))
		for i := range parts {
			parts[i] = part(i)
		}
		return strings.Join(parts, " "+e.text+"\n")
	case conditional:
		return part(0) + indented("\n? "+indented(part(1))+"\n: "+indented(part(2)))
	case macro:
		return part(0) + "." + e.text + "(" + e.variable + "," + indented("\n"+e.args[1].wrapped(room-2)) + ")"
	case listLiteral:
		if len(e.args) == 1 && e.args[0].form == mapLiteral {
			return "[" + e.args[0].wrapped(room) + "]"
		}
		return "[" + indented("\n"+e.filled(room-2)) + "]"
	case mapLiteral:
		shown := make([]string, len(e.args))
		for i, arg := range e.args {
			shown[i] = arg.wrapped(room - 2 - len(e.args[i-i%2].flat)*(i%2))
		}
		return e.text + "{" + indented("\n"+strings.Join(paired(shown), ",\n")) + "\n}"
	case member:
		// A selection and an index have no name, and are printed as they are built.
		if e.text != "" {
			return e.print(func(arg *Expr) string { return arg.wrapped(room) })
		}
	case negation, relation, call:
		return e.print(func(arg *Expr) string { return arg.wrapped(room) })
	}
	return e.flat
}

func paired(keysAndValues []string) (entries []string) {
	for i := 0; i < len(keysAndValues); i += 2 {
		entries = append(entries, keysAndValues[i]+": "+keysAndValues[i+1])
	}
	return entries
}

// filled puts as many items on each line as fit.
func (e *Expr) filled(room int) string {
	var lines []string
	for _, item := range e.args {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(item.flat) < room {
			lines[last] += ", " + item.flat
		} else {
			lines = append(lines, item.wrapped(room))
		}
	}
	return strings.Join(lines, ",\n")
}

func indented(text string) string { return strings.ReplaceAll(text, "\n", "\n  ") }
