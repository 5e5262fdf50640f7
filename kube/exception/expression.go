package exception

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

var quote = strconv.QuoteToASCII

// expression must never error, as that makes a Deny policy refuse the request. Without an object, Kyverno
// passes an empty map and a native policy null, and the object of a CONNECT has no metadata.
func (r Request) expression() string {
	alternatives := []string{ofKind(r.Workload.Kind, `has(it.metadata.name) && it.metadata.name == `+quote(r.Workload.Name))}
	var labels map[string]string
	if selector := Selector(r.Workload, r.Document); selector != nil {
		labels = selector.MatchLabels
	}
	for _, child := range r.shapes() {
		name := `has(it.metadata.name) && it.metadata.name`
		if child.kind == "Pod" {
			name = `(has(it.metadata.name) ? it.metadata.name : has(it.metadata.generateName) ? it.metadata.generateName : "")`
		}
		alternatives = append(alternatives,
			ofKind(child.kind, append([]string{name + ".matches(" + quote("^"+child.pattern+"$") + ")"}, hasLabels(labels)...)...))
	}
	if run, covered := r.manualRun(); covered {
		alternatives = append(alternatives, run.alternatives(r.Workload)...)
	}
	where := ""
	if r.Workload.Namespace != "" {
		where = "has(request.namespace) && request.namespace == " + quote(r.Workload.Namespace) + " &&\n"
	}
	return where + `[request.operation == "DELETE" ? oldObject : object].exists(it, it != null && has(it.metadata) && (` +
		"\n  " + strings.Join(alternatives, "\n  || ") + "))"
}

func ofKind(kind string, tests ...string) string {
	return "(request.kind.kind == " + quote(kind) + "\n    && " + strings.Join(tests, "\n    && ") + ")"
}

func hasLabels(labels map[string]string) []string {
	var tests []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		tests = append(tests, fmt.Sprintf("has(it.metadata.labels) && %s in it.metadata.labels && it.metadata.labels[%[1]s] == %s",
			quote(key), quote(labels[key])))
	}
	return tests
}
