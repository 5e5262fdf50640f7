package convert

import (
	"regexp"
	"slices"
	"strings"

	"github.com/blang/semver/v4"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/shape"
)

var textFunctions = map[string]builtin{
	"replace":                   {takes: taking(aText, aText, aText, aNumber), apply: (*query).replace},
	"replace_all":               {takes: taking(aText, aText, aText), apply: (*query).replace},
	"regex_replace_all":         {takes: taking(aText, textOrNumber, textOrNumber), apply: regexReplacing(true)},
	"regex_replace_all_literal": {takes: taking(aText, textOrNumber, textOrNumber), apply: regexReplacing(false)},
	"trim":                      {takes: taking(aText, aText), apply: (*query).trim},
	"trim_prefix":               {takes: taking(aText, aText), apply: trimPrefix},
	"truncate":                  {takes: taking(aText, aNumber), apply: truncate},
	"join":                      {takes: taking(aText, aList), apply: (*query).join},
	"compare":                   {takes: taking(aText, aText), apply: compareTexts},
	"equal_fold":                {takes: taking(aText, aText), apply: equalFold},
	"to_boolean":                {takes: taking(aText), apply: toBoolean},
	"base64_encode":             {takes: taking(aText), apply: base64Encode},
	"base64_decode":             {takes: taking(aText), apply: (*query).base64Decode},
	"path_canonicalize":         {takes: taking(aText), apply: (*query).canonicalPath},
	"semver_compare":            {takes: taking(aText, aText), apply: (*query).inVersionRange},
	"image_normalize":           {takes: taking(aText), apply: (*query).normalizedImage},
	"random":                    {takes: taking(aText), apply: (*query).random},
	"md5":                       {takes: taking(aText), apply: hashing("md5")},
	"sha1":                      {takes: taking(aText), apply: hashing("sha1")},
	"sha256":                    {takes: taking(aText), apply: hashing("sha256")},
}

// textFrom is a text whose letters all come from some others.
func textFrom(cel *c.Expr, sources ...value) value {
	return nonNull(shape.Shape{Type: shape.Text, NoWildcards: !slices.ContainsFunc(sources, value.mayBeWild)}, cel)
}

func asInt(number value) *c.Expr {
	if number.cel.Literal() && !number.Fractional {
		return number.cel
	}
	return c.Call("int", number.cel)
}

func (q *query) replace(args []value) value {
	operands := []*c.Expr{args[1].cel, args[2].cel}
	if len(args) > 3 {
		operands = append(operands, asInt(args[3]))
	} else if lists.All(args, func(v value) bool { return v.written != nil }) {
		texts := lists.Map(args, func(v value) string { return v.written.json.(string) })
		if !q.affords(len(texts[0]) * len(texts[2])) {
			return q.unknown(tooMuchWork)
		}
		return constant(strings.ReplaceAll(texts[0], texts[1], texts[2]))
	}
	return textFrom(c.Method(args[0].cel, "replace", operands...), args[0], args[2])
}

func (q *query) trim(args []value) value {
	cut, isWritten := args[1].text()
	switch {
	case !isWritten:
		return q.unknown("trim with letters that are not written out")
	case cut == "":
		return args[0]
	}
	kept := "[^" + strings.ReplaceAll(regexp.QuoteMeta(cut), "-", `\-`) + "]"
	return textFrom(c.Method(args[0].cel, "find", c.Text("(?s)"+kept+"(.*"+kept+")?")), args[0])
}

func trimPrefix(_ *query, args []value) value {
	text, prefix := args[0].cel, args[1].cel
	return textFrom(c.If(c.Method(text, "startsWith", prefix), c.Method(text, "substring", c.Call("size", prefix)), text), args[0])
}

func truncate(_ *query, args []value) value {
	text, length, zero := args[0].cel, asInt(args[1]), c.Number(0)
	length = c.If(c.Compare(length, "<", zero), zero, length)
	return textFrom(c.If(c.Compare(c.Call("size", text), ">", length), c.Method(text, "substring", zero, length), text), args[0])
}

func (q *query) join(args []value) value {
	glue, list := args[0], args[1]
	if list.Unordered {
		q.differs(randomOrder)
	}
	if list.members == nil {
		allTexts := q.all(list, func(item value) *c.Expr { return item.hasType(shape.Text) })
		joined := textFrom(c.Method(loose(list.cel), "join", glue.cel), glue, nonNull(list.Item(), nil))
		return joined.failingUnless(allTexts)
	}
	var pieces []value
	allTexts := c.True
	for _, member := range lists.Map(list.members, value.collapsed) {
		allTexts = c.And(allTexts, member.present, member.hasType(shape.Text))
		pieces = append(pieces, glue, member.assumingPresent().assumingType(shape.Text))
	}
	if allTexts == c.False {
		return failure()
	}
	return q.joinedText(pieces[1:]).failingUnless(allTexts)
}

func compareTexts(_ *query, args []value) value {
	one, other := args[0].cel, args[1].cel
	order := nonNull(numberShape, c.If(c.Equal(one, other), c.Number(0), c.If(c.Compare(one, "<", other), c.Number(-1), c.Number(1))))
	order.isGoInt = true
	return order
}

func lowered(text value) *c.Expr { return recased(text, "lowerAscii", strings.ToLower).cel }

func equalFold(_ *query, args []value) value {
	return nonNull(boolShape, c.Equal(lowered(args[0]), lowered(args[1])))
}

func toBoolean(_ *query, args []value) value {
	word := lowered(args[0])
	return nonNull(boolShape, c.Equal(word, c.Text("true"))).failingUnless(c.In(word, c.Texts([]string{"true", "false"})))
}

func base64Encode(_ *query, args []value) value {
	return nonNull(wildcardFreeText, c.Call("base64.encode", c.Call("bytes", args[0].cel)))
}

func (q *query) base64Decode(args []value) value {
	q.mayErr("base64_decode is given something other than text in base64")
	return nonNull(textShape, c.Call("string", c.Call("base64.decode", args[0].cel)))
}

func hashing(function string) func(*query, []value) value {
	return func(_ *query, args []value) value { return nonNull(wildcardFreeText, c.Call(function, args[0].cel)) }
}

const randomFunction = "random"

func (q *query) random(args []value) value {
	q.differs("It makes up a random text, so the old rule and the new policy never give the same one.")
	return nonNull(shape.Shape{Type: shape.Text, NoWildcards: true, NeverEmpty: true}, c.Call(randomFunction, args[0].cel))
}

func (q *query) canonicalPath(args []value) value {
	q.differs("path_canonicalize also resolves each .. in a path. The new policy only drops slashes and dots that say nothing.")
	parts := nonNull(shape.ListOf(textShape), c.Method(args[0].cel, "split", c.Text("/")))
	parts.name = "parts"
	q.within(parts, func(name string, part value) {
		parts.cel = c.Filter(parts.cel, name, c.Not(c.In(part.cel, c.Texts([]string{"", "."}))))
	})
	root := c.If(c.Method(args[0].cel, "startsWith", c.Text("/")), c.Text("/"), c.Text(""))
	return textFrom(c.Plus(root, c.Method(parts.cel, "join", c.Text("/"))), args[0])
}

var versionBound = regexp.MustCompile(`([<>=!]*)\s*([^\s<>=!]+)`)

// inVersionRange takes what is no version for 0.0.0, as Kyverno does.
func (q *query) inVersionRange(args []value) value {
	written, _ := args[1].text()
	if _, err := semver.ParseRange(written); err != nil || written == "" || strings.Contains(written, "x") {
		return q.unknown("semver_compare with a range that is not written out in full versions")
	}
	version := c.Call("semver", c.If(isVersion(args[0]), args[0].cel, c.Text("0.0.0")))
	var alternatives []*c.Expr
	for alternative := range strings.SplitSeq(written, "||") {
		alternatives = append(alternatives, c.And(lists.Map(versionBound.FindAllStringSubmatch(alternative, -1), func(bound []string) *c.Expr {
			operator, isShort := map[string]string{"": "==", "=": "==", "!": "!="}[bound[1]]
			if !isShort {
				operator = bound[1]
			}
			return c.Compare(c.Method(version, "compareTo", c.Call("semver", c.Text(bound[2]))), operator, c.Number(0))
		})...))
	}
	return nonNull(boolShape, c.Or(alternatives...))
}
