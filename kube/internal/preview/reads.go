package preview

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
)

// Reads is what a policy's conditions may look at. It goes by their text, and so errs towards more.
type Reads struct{ Body, Namespace, Clock, Images bool }

var (
	ofMetadata   = regexp.MustCompile(`\b(target|object)\.metadata\b`)
	ofBody       = regexp.MustCompile(`\b(target|object|images)\b|[@*]`)
	ofClock      = regexp.MustCompile(`\b(now|time_now|time_now_utc|time_since)\b`)
	ofThisObject = regexp.MustCompile(`\b(target|images|request)\b`)
)

// ReadsOf looks through every condition, variable and context entry.
func ReadsOf(scope match.Scope) Reads {
	text := strings.Join(expressionsOf(scope), "\n")
	return Reads{
		Body:      ofBody.MatchString(ofMetadata.ReplaceAllString(text, "")),
		Namespace: strings.Contains(text, "namespaceObject"),
		Clock:     ofClock.MatchString(text),
		Images:    scope.Constraints == nil && strings.Contains(text, "images"),
	}
}

func expressionsOf(scope match.Scope) (texts []string) {
	for _, each := range slices.Concat(scope.Conditions, scope.Variables) {
		texts = append(texts, each.Expression)
	}
	for _, each := range comparisonsOf(scope) {
		texts = append(texts, each.String())
	}
	for _, entry := range scope.Context {
		texts = append(texts, textOf(entry))
	}
	return texts
}

func comparisonsOf(scope match.Scope) []match.Comparison {
	return slices.Concat(scope.Comparisons.All, scope.Comparisons.Any)
}

func textOf(entry match.ContextEntry) string {
	return string(plan.Value(entry.Variable)) + string(plan.Value(match.FetchOf(entry).APICall))
}

// contextOf marks the entries that depend on the object. The controller loads each entry once for a whole run.
func contextOf(scope match.Scope) []match.ContextEntry {
	return lists.Map(scope.Context, func(entry match.ContextEntry) match.ContextEntry {
		if ofThisObject.MatchString(textOf(entry)) {
			return match.ContextEntry{Name: entry.Name, OfFirstObject: true}
		}
		return entry
	})
}
