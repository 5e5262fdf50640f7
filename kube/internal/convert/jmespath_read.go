package convert

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	jmespath "github.com/kyverno/go-jmespath"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/notation"
)

// read evaluates JMESPath on Kyverno's variables, as autogen leaves it. Autogen goes by the text alone, so this does too.
func (q *query) read(text string) value {
	if own, isGiven := q.given[text]; isGiven && text == "@" {
		return own
	}
	return q.readOn(nil, text)
}

// readOn evaluates JMESPath on a value, or on the variables if there is none.
func (q *query) readOn(start *value, text string) value {
	source := text
	if len(q.controllers) > 0 && start == nil {
		standIns := map[string]string{"request.object": podRoot, "request.oldObject": oldPodRoot}
		text = notation.Moved(text, notation.InJMESPath, notation.PodFields, func(root string) string { return "request." + standIns[root] })
	}
	const longestQuery = 4096
	if text = q.withWrittenHoles(text); len(text) > longestQuery {
		return q.unknown("a JMESPath expression of more than %d bytes", longestQuery)
	}
	q.loads, q.loaded = nil, nil
	tree, err := jmespath.NewParser().Parse(q.parsable(text))
	if err != nil {
		return q.unknown("the JMESPath %s, which cannot be read by itself", strings.Map(showHole, source))
	}
	result := q.evaluate(tree, start)
	for i, entry := range q.context {
		if start == nil && !slices.Contains(q.loaded, i) && mentions(text, entry.Name) {
			q.load(i)
		}
	}
	result.errorFree = c.And(append(q.loads, result.errorFree)...)
	return result
}

// mentions mirrors deferredLoader.Matches, by which a query loads each entry whose name is a word in it, even between quotes.
func mentions(query, name string) bool {
	return strings.Contains(query, name) && regexp.MustCompile(`(^|[^.0-9A-Za-z])`+regexp.QuoteMeta(name)+`\b`).MatchString(query)
}

func (q *query) load(index int) value {
	entry := q.contextEntry(index)
	q.loads, q.loaded = append(q.loads, entry.errorFree), append(q.loaded, index)
	return entry.assumingNoError()
}

// withWrittenHoles puts back the values that the policy spells out, which may be any part of a query.
func (q *query) withWrittenHoles(text string) string {
	return holeForm.ReplaceAllStringFunc(text, func(hole string) string {
		if v := q.holeAt(hole); v.written != nil {
			hole, _ = q.asText(v).text()
		}
		return hole
	})
}

func (q *query) holeAt(hole string) value { return q.holes[[]rune(hole)[0]-firstHole] }

const (
	anyHole = `\x{E000}-\x{E0FF}`
	// splicedJSON is the name of a function that stands for a variable between backticks.
	splicedJSON = "kytop_spliced"
	// firstHoleIndex and those below it stand for a variable between brackets.
	firstHoleIndex = -1 << 30
)

var (
	holeForm = regexp.MustCompile(`[` + anyHole + `]`)
	// queryToken finds what may have a hole in it: three kinds of quotes, an index, and a field without quotes.
	queryToken = regexp.MustCompile(`(?s)'(\\.|[^'\\])*'|"(\\.|[^"\\])*"|\x60(\\.|[^\x60\\])*\x60|\[\s*[` + anyHole + `]\s*\]|\.[\w` + anyHole + `]+`)
)

// parsable rewrites each hole outside quotes, which the parser would not take.
func (q *query) parsable(text string) string {
	if !strings.ContainsFunc(text, isHole) {
		return text
	}
	return queryToken.ReplaceAllStringFunc(text, func(token string) string {
		hole := holeForm.FindString(token)
		switch {
		case hole == "":
		case token[0] == '[':
			return fmt.Sprintf("[%d]", firstHoleIndex-int([]rune(hole)[0]-firstHole))
		case token[0] == '`' && strings.TrimSpace(token[1:len(token)-1]) == hole:
			return splicedJSON + "('" + hole + "')"
		case token[0] == '.':
			q.mindBareField(q.filled(token[1:]))
			return `."` + token[1:] + `"`
		}
		return token
	})
}

// mindBareField is for a field that a variable names without quotes. Kyverno cannot parse the query if that has a hyphen, for one.
func (q *query) mindBareField(name value) {
	q.loads = append(q.loads, c.Method(name.cel, "matches", c.Text(`^[A-Za-z_]\w*$`)))
	if name.name != "namespace" && name.name != "kind" {
		q.differs("A variable names a field without quotes. Where its value has a dot, Kyverno reads a path, and the new policy fails.")
	}
}

func showHole(r rune) rune {
	if isHole(r) {
		return '…'
	}
	return r
}

// root reads a path that starts with one of Kyverno's variables.
func (q *query) root(path []string) value {
	name, rest := path[0], path[1:]
	depth, err := strconv.Atoi(strings.TrimPrefix(name, "element"))
	defined := -1
	for i, entry := range q.context {
		if entry.Name == name {
			defined = i
		}
	}
	start, isGiven := q.given[name]
	switch {
	case defined >= 0:
		start = q.load(defined)
	case isGiven:
		start.isGoInt = strings.HasPrefix(name, "elementIndex")
	case name == "request":
		start, rest = q.requestField(rest)
	case name == "target" && q.owner == ofCleaner:
		start = q.resource()
	case name == "element" && len(q.elements) > 0:
		start = q.elements[len(q.elements)-1]
	case err == nil && name == fmt.Sprint("element", depth) && depth >= 0 && depth < len(q.elements):
		start = q.elements[depth]
	case name == "images" && q.owner != ofCleaner:
		start = q.imagesVariable(len(rest) == 0)
		q.loads, start.errorFree = append(q.loads, start.errorFree), c.True
	case name == "serviceAccountNamespace" && q.owner != ofCleaner:
		start = serviceAccount(0)
	case name == "serviceAccountName" && q.owner != ofCleaner:
		start = serviceAccount(1)
	default:
		return q.unknown("the variable %s", strings.Map(showHole, name))
	}
	for _, name := range rest {
		start = q.field(start, name)
	}
	return start
}

var ownVariables = regexp.MustCompile(`^(request|element|image|target|serviceAccount)`)

// isUndefined finds a default such as "" or false, which JMESPath takes for the name of a variable, and so for null.
func (q *query) isUndefined(n node) bool {
	name, _ := n.Value.(string)
	_, isGiven := q.given[name]
	isDefined := isGiven || slices.ContainsFunc(q.context, func(entry match.ContextEntry) bool { return entry.Name == name })
	return n.NodeType == jmespath.ASTField && q.owner != ofException && !isDefined &&
		!ownVariables.MatchString(name) && !holeForm.MatchString(name)
}

func dotted(first string, rest []string) string {
	return strings.Join(append([]string{first}, rest...), ".")
}
