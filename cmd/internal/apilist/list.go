package main

import (
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

type lister struct {
	// names has what users call each type that a promised package declares or has an alias of, by its full name.
	names map[string]string
	seen  map[*types.TypeName]bool
	lines []string
}

func list(packages []*types.Package) []string {
	l := &lister{names: map[string]string{}, seen: map[*types.TypeName]bool{}}
	var objects []types.Object
	for _, each := range packages {
		for _, name := range each.Scope().Names() {
			if object := each.Scope().Lookup(name); object.Exported() {
				objects = append(objects, object)
			}
		}
	}
	for _, object := range objects {
		named, isNamed := types.Unalias(object.Type()).(*types.Named)
		if _, isType := object.(*types.TypeName); isType && isNamed && (l.names[named.String()] == "" || named.Obj() == object) {
			l.names[named.String()] = publicName(object)
		}
	}
	for _, object := range objects {
		switch object := object.(type) {
		case *types.Const:
			l.add("const %s %s = %s", publicName(object), l.text(object.Type()), object.Val().ExactString())
		case *types.TypeName:
			l.add("type %s %s", publicName(object), l.text(object.Type()))
		default:
			l.add("value %s %s", publicName(object), l.text(object.Type()))
		}
	}
	slices.Sort(l.lines)
	return slices.Compact(l.lines)
}

func publicName(object types.Object) string { return object.Pkg().Name() + "." + object.Name() }

func (l *lister) add(format string, args ...any) {
	l.lines = append(l.lines, fmt.Sprintf(format, args...))
}

// text writes a type without its parameters' names, and lists the members of the module's types in it.
func (l *lister) text(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return l.named(t)
	case *types.Pointer:
		return "*" + l.text(t.Elem())
	case *types.Slice:
		return "[]" + l.text(t.Elem())
	case *types.Map:
		return "map[" + l.text(t.Key()) + "]" + l.text(t.Elem())
	case *types.Signature:
		more := ""
		if t.Variadic() {
			more = "..."
		}
		return fmt.Sprintf("func(%s%s) (%s)", l.tuple(t.Params()), more, l.tuple(t.Results()))
	default:
		return ownPath.ReplaceAllString(t.String(), "")
	}
}

var ownPath = regexp.MustCompile(regexp.QuoteMeta(module) + `[\w/]*\.`)

func (l *lister) tuple(tuple *types.Tuple) string {
	var texts []string
	for variable := range tuple.Variables() {
		texts = append(texts, l.text(variable.Type()))
	}
	return strings.Join(texts, ", ")
}

func (l *lister) named(t *types.Named) string {
	object := t.Obj()
	if object.Pkg() == nil {
		return object.Name()
	}
	name, public := l.names[t.String()]
	switch own := strings.HasPrefix(object.Pkg().Path(), module); {
	case !own:
		name = object.Pkg().Path() + "." + object.Name()
		for argument := range t.TypeArgs().Types() {
			name += "[" + l.text(argument) + "]"
		}
		return name
	case !public:
		name = "internal." + object.Name()
	}
	if !l.seen[object] {
		l.seen[object] = true
		l.members(name, t)
	}
	return name
}

func (l *lister) members(name string, t *types.Named) {
	if types.Comparable(t) {
		l.add("comparable %s", name)
	}
	// A method of the value is one of the pointer too, and may not become that alone.
	for receiver, of := range map[string]types.Type{name: t, "*" + name: types.NewPointer(t)} {
		for method := range types.NewMethodSet(of).Methods() {
			if method.Obj().Exported() {
				l.add("method (%s) %s %s", receiver, method.Obj().Name(), l.text(method.Type()))
			}
		}
	}
	fields, isStruct := t.Underlying().(*types.Struct)
	if !isStruct {
		l.add("underlying %s %s", name, l.text(t.Underlying()))
		return
	}
	for field := range fields.Fields() {
		if field.Exported() {
			l.add("field %s.%s %s", name, field.Name(), l.text(field.Type()))
		}
	}
}
