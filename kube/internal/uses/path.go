package uses

import (
	"regexp"
	"strings"

	"github.com/kytop/kytop/kube/internal/match"
)

const (
	// ownNamespace and anything stand for variables in a text.
	ownNamespace = "\x01"
	anything     = "\x00"
)

var (
	ownNamespaceVariable = regexp.MustCompile(`\{\{\s*request\.(object\.metadata\.)?namespace\s*\}\}`)
	otherVariable        = regexp.MustCompile(`\{\{.*?\}\}`)
)

// marked puts a stand-in for each variable of a kyverno.io rule.
func marked(text string) string {
	return otherVariable.ReplaceAllString(ownNamespaceVariable.ReplaceAllString(text, ownNamespace), anything)
}

func isLiteral(markedText string) bool {
	return !strings.ContainsAny(markedText, ownNamespace+anything+"{}")
}

// at completes a lookup with a marked namespace and name. It reports false if a variable hides where it goes.
func (l Lookup) at(namespace, name string) (Lookup, bool) {
	if isLiteral(name) {
		l.Name = name
	}
	l.InOwnNamespace = namespace == ownNamespace
	if !l.InOwnNamespace {
		l.Namespace = namespace
	}
	return l, isLiteral(l.Namespace + l.Type.Group + l.Type.String())
}

type apiCall struct {
	URLPath, Method string
	Default         any
}

// lookup reads a path as the API server does. It reports false for one that names no resource, or names a subresource.
func (c apiCall) lookup() (Lookup, bool) {
	path, _, _ := strings.Cut(marked(c.URLPath), "?")
	parts := strings.Split(strings.Trim(path, "/"), "/")
	lookup := Lookup{Verbs: list, HasDefault: c.Default != nil}
	switch {
	case parts[0] == "api" && len(parts) > 2:
		parts = parts[2:]
	case parts[0] == "apis" && len(parts) > 3:
		lookup.Type.Group, parts = parts[1], parts[3:]
	default:
		return lookup, false
	}
	var namespace, name string
	if parts[0] == "namespaces" && len(parts) > 2 {
		namespace, parts = parts[1], parts[2:]
	}
	if len(parts) > 1 {
		name, lookup.Verbs = parts[1], get
	}
	if c.Method == "POST" {
		lookup.Verbs = []string{"create"}
	}
	lookup.Type = match.Target{Group: lookup.Type.Group, Resource: parts[0]}
	lookup, known := lookup.at(namespace, name)
	return lookup, known && len(parts) <= 2
}
