package uses

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/match"
)

// contextEntry is a variable of a kyverno.io rule.
type contextEntry struct {
	Name            string
	APICall         *apiCall
	ConfigMap       *struct{ Name, Namespace string }
	GlobalReference *struct{ Name string }
	ImageRegistry   *struct{}
	// reads are the names that its own expressions start from.
	reads map[string]bool
}

func (e *contextEntry) UnmarshalJSON(raw []byte) error {
	type fields contextEntry
	e.reads = namesIn(raw)
	return json.Unmarshal(raw, (*fields)(e))
}

func (e *contextEntry) lookup(policyNamespace string) (lookup Lookup, known bool) {
	switch {
	case e.APICall != nil:
		lookup, known = e.APICall.lookup()
	case e.ConfigMap != nil:
		lookup = Lookup{Objects: Objects{Type: match.Target{Resource: "configmaps"}}, Verbs: get}
		lookup, known = lookup.at(marked(cmp.Or(e.ConfigMap.Namespace, policyNamespace, "default")), marked(e.ConfigMap.Name))
	case e.GlobalReference != nil:
		// What follows a dot is a projection.
		lookup.Entry, _, _ = strings.Cut(marked(e.GlobalReference.Name), ".")
		known = lookup.Entry != "" && isLiteral(lookup.Entry)
	}
	lookup.For = "the context entry " + e.Name
	return lookup, known
}

// loaded keeps the entries that some names lead to. Kyverno loads an entry only when it is first read.
func loaded(entries []contextEntry, names map[string]bool) (kept []contextEntry) {
	for _, entry := range slices.Backward(entries) {
		if names[entry.Name] {
			kept = append(kept, entry)
			for name := range entry.reads {
				names[name] = true
			}
		}
	}
	slices.Reverse(kept)
	return kept
}

var (
	braced    = regexp.MustCompile(`(?s)\{\{.*\}\}`)
	startName = regexp.MustCompile(`(?:^|[^\w.'"-])"?([A-Za-z_][\w-]*)`)
)

// namesIn finds the names that the JMESPath expressions in a part of a rule start from. It passes over nested context entries.
func namesIn(raw []byte) map[string]bool {
	names := map[string]bool{}
	var search func(key string, node any)
	search = func(key string, node any) {
		switch node := node.(type) {
		case string:
			if key != "list" && key != "jmesPath" {
				node = braced.FindString(node)
			}
			for _, found := range startName.FindAllStringSubmatch(node, -1) {
				names[found[1]] = true
			}
		case []any:
			for _, item := range node {
				search("", item)
			}
		case map[string]any:
			for field, value := range node {
				if field != "context" {
					search("", field)
					search(field, value)
				}
			}
		}
	}
	var tree any
	_ = json.Unmarshal(raw, &tree)
	search("", tree)
	return names
}
