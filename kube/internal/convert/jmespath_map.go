package convert

import (
	"maps"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/shape"
	"github.com/kytop/kytop/kube/policy"
)

var mapFunctions = map[string]builtin{
	"label_match":       {takes: taking(aMap, aMap), apply: (*query).labelMatch},
	"lookup":            {takes: taking([]shape.Type{shape.Map, shape.List}, textOrNumber), apply: (*query).lookup},
	"items":             {takes: taking([]shape.Type{shape.Map, shape.List}, aText, aText), apply: (*query).items},
	"object_from_lists": {takes: taking(aList, aList), apply: (*query).zipped},
	"reverse":           {takes: taking([]shape.Type{shape.List, shape.Text}), apply: (*query).reversed},
	"parse_json":        {takes: taking(aText), apply: parsing("json.unmarshal", "parse_json is given a text that is not JSON")},
	"parse_yaml":        {takes: taking(aText), apply: parsing("yaml.parse", "parse_yaml is given a text that is not YAML")},
	"x509_decode":       {takes: taking(aText), apply: (*query).certificate},
}

// mayErr is for a function whose errors CEL cannot test for.
func (b builder) mayErr(where string) {
	b.differsInErrors("Where %s, the new policy ends in an error, which no default hides and Deny always refuses.", where)
}

func (b builder) writesJSON() bool { return !b.mayLack(release.LacksJSONWriter) }

// anything is a value of unknown type, which may be null.
func anything(cel *c.Expr) value { return itemOf(value{}, cel) }

func parsing(function, fails string) func(*query, []value) value {
	return func(q *query, args []value) value {
		q.mayErr(fails)
		return anything(q.namedOnce("parsed", c.Call(function, args[0].cel)))
	}
}

func (q *query) certificate(args []value) value {
	q.differs("CEL decodes fewer fields of a certificate than x509_decode. It has no Subject, for one, and ends in an error for what is not RSA.")
	return nonNull(shape.Shape{Type: shape.Map}, q.namedOnce("certificate", c.Call("x509.decode", args[0].cel)))
}

// spliced is a variable between backticks, which Kyverno writes as JSON and reads again. It reads a text as if that were JSON.
func (q *query) spliced(hole value) value {
	return q.branches(hole, func(v value) value {
		if v.Type == shape.Text {
			return mapFunctions["parse_json"].apply(q, []value{v})
		}
		v.isGoInt = false
		return v
	})
}

func (q *query) keys(of value) value {
	keys := nonNull(shape.ListOf(wildcardFreeText), c.Keys(of.cel))
	if of.keyField == "" {
		q.mindWhole(of)
		return keys
	}
	q.within(of.assumingType(shape.List), func(name string, item value) { keys.cel = c.Map(of.cel, name, c.Field(item.cel, of.keyField)) })
	return keys
}

func (q *query) labelMatch(args []value) value {
	selector, labels := args[0], args[1]
	keys := q.keys(selector)
	keys.name = "labels"
	return nonNull(boolShape, q.all(keys, func(key value) *c.Expr {
		return c.And(c.In(key.cel, labels.cel), c.Equal(c.Index(labels.cel, key.cel), c.Index(selector.cel, key.cel)))
	}))
}

func (q *query) lookup(args []value) value {
	from, key := args[0], args[1]
	if key.Type != shape.Number && from.Type != shape.List {
		found := q.entryAt(from.assumingType(shape.Map), key.assumingType(shape.Text)).missingKeyAsNull()
		if from.Type == shape.Unknown && key.Type != shape.Text {
			q.differsInErrors("lookup is given values of unknown types. The new policy takes them for a map and a key, and fails on a list.")
		}
		return found.failingUnless(c.And(from.hasType(shape.Map), key.hasType(shape.Text)))
	}
	place := asInt(key)
	item := itemOf(from, c.Index(from.cel, place))
	item.present = c.And(c.Compare(place, ">=", c.Number(0)), c.Compare(place, "<", c.Call("size", from.cel)), item.present)
	return item.failingUnless(c.And(from.hasType(shape.List), key.hasType(shape.Number)))
}

// items lists the entries of a map in the order of their keys.
func (q *query) items(args []value) (result value) {
	keyName, hasKeyName := args[1].text()
	valueName, hasValueName := args[2].text()
	of := args[0]
	if of.Type == shape.List || !hasKeyName || !hasValueName {
		return q.unknown("items of a list, or with names that are not written out")
	}
	if of.Type != shape.Map {
		q.differsInErrors("items is given a value of unknown type. The new policy takes that for a map, and fails on a list.")
	}
	q.mindWhole(of)
	keys := nonNull(shape.ListOf(wildcardFreeText), loose(c.Method(c.Keys(of.cel), "sort")))
	keys.name = "names"
	q.within(keys, func(name string, key value) {
		entry := recordOf(map[string]value{keyName: key, valueName: itemOf(of, c.Index(of.cel, key.cel))})
		result = nonNull(shape.ListOf(entry.Shape), c.Map(keys.cel, name, entry.cel))
	})
	result.name = "entries"
	return result.failingUnless(of.hasType(shape.Map))
}

// zipped makes a map of a list of keys and one of values.
func (q *query) zipped(args []value) value {
	if !q.buildsMaps() {
		return q.unknown("object_from_lists here, where CEL cannot build a map")
	}
	q.differsInErrors("Where object_from_lists is given the same key twice, Kyverno keeps the last value, and the new policy ends in an error.")
	place, key := c.Name("zippedAt"), c.Name("zipped")
	item := c.If(c.Compare(place, "<", c.Call("size", args[1].cel)), loose(c.Index(args[1].cel, place)), c.Null)
	entries := c.Method(loose(args[0].cel), "transformMapEntry", place, key, c.MapOf(c.Entry{Key: c.Call("string", key), Value: item}))
	zipped := nonNull(shape.MapOf(shape.Shape{Built: mayBeBuilt(args[1].Item())}), q.namedOnce("zipped", loose(entries)))
	zipped.Built = true
	return zipped
}

// buildsMaps reports whether the new kind has transformMapEntry.
func (b builder) buildsMaps() bool {
	return (b.job == policy.Validates || b.job == policy.Mutates) && b.writesJSON()
}

func (q *query) reversed(args []value) value {
	if args[0].Type != shape.List {
		return q.unknown("reverse of something other than a list")
	}
	return args[0].through(args[0].Item(), func(list *c.Expr) *c.Expr { return c.Method(list, "reverse") })
}

// merge lets the last of two equal keys count.
func (q *query) merge(args []value) value {
	if lists.All(args, func(v value) bool { return v.fields != nil && !v.Partial }) {
		fields := map[string]value{}
		for _, each := range args {
			maps.Copy(fields, each.fields)
		}
		return recordOf(fields)
	}
	if q.buildsMaps() {
		return q.mergedByEntries(args)
	}
	// The other kinds have no way to make a map but to read one from JSON.
	texts := nonNull(shape.ListOf(textShape), c.List(lists.Map(args, func(v value) *c.Expr { return q.inJSON(v).cel })...))
	texts.name = "texts"
	q.within(texts, func(name string, text value) {
		inner := c.Method(text.cel, "substring", c.Number(1), c.Minus(c.Call("size", text.cel), c.Number(1)))
		texts.cel = c.Map(c.Filter(texts.cel, name, c.Compare(text.cel, "!=", c.Text("{}"))), name, inner)
	})
	joined := c.Plus(c.Text("{"), c.Method(texts.cel, "join", c.Text(",")), c.Text("}"))
	return nonNull(shape.Shape{Type: shape.Map}, q.namedOnce("merged", c.Call("json.unmarshal", joined)))
}

func (q *query) mergedByEntries(args []value) value {
	merged, item := args[0].cel, args[0].Item()
	key, entry := c.Name("mergedKey"), c.Name("merged")
	for _, each := range args[1:] {
		kept := c.Method(loose(merged), "transformMap", key, entry, c.Not(c.In(key, each.cel)), entry)
		merged = c.Method(c.List(loose(kept), loose(each.cel)), "transformMapEntry", key, entry, entry)
		item = commonOf(item, each.Item())
	}
	for _, each := range args {
		q.mindWhole(each)
	}
	result := nonNull(shape.MapOf(item), q.namedOnce("merged", loose(merged)))
	result.Built = true
	return result
}

var typeNames = map[string]shape.Type{"array": shape.List, "boolean": shape.Bool, "number": shape.Number, "object": shape.Map, "string": shape.Text}

func typeName(v value) value {
	name := c.Text("null")
	for _, each := range sortedKeys(typeNames) {
		name = c.If(v.hasType(typeNames[each]), c.Text(each), name)
	}
	return nonNull(wildcardFreeText, name)
}
