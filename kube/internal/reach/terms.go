package reach

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/words"
)

// reader is who reads a kyverno.io match block. A rule reads more of it than an exception or a cleanup policy does.
type reader int

const (
	asRule reader = iota
	asException
)

// matchesAndIsNotExcluded evaluates the two blocks of the kyverno.io kinds.
func matchesAndIsNotExcluded(scope match.Scope, r Request, by reader) Verdict {
	matched := blockSelects(scope.Match, r, by)
	if matched.Answer == No {
		return matched
	}
	switch excluded := blockSelects(scope.Exclude, r, by); excluded.Answer {
	case Yes:
		taken := lists.Filter(scope.Exclude.Read(), func(term match.Term) bool { return termSelects(term, r, by).Answer == Yes })
		return no(PolicyScope, "it excludes "+taken[0].String())
	case Maybe:
		return matched.and(excluded)
	default:
		return matched
	}
}

func blockSelects(block match.Block, r Request, by reader) Verdict {
	terms := block.Read()
	verdict := termSelects(terms[0], r, by)
	for _, term := range terms[1:] {
		if len(block.Any) > 0 {
			verdict = verdict.or(termSelects(term, r, by))
		} else {
			verdict = verdict.and(termSelects(term, r, by))
		}
	}
	if verdict.OtherKind && len(block.Any) > 1 {
		return otherKind(block.Kinds(), r)
	}
	return verdict
}

func termSelects(term match.Term, r Request, by reader) Verdict {
	empty := no(PolicyScope, "its match is empty")
	if term.Empty() {
		return empty
	}
	if by == asException && term.OnlyOperations() {
		return r.byRelease(release.OperationsAloneExemptNothing, empty, reached)
	}
	wanted := term.Resources
	verdict := kindIn(wanted.Kinds, r)
	if verdict.Answer == No {
		return verdict
	}
	if term.StallsOn(r.texts()) {
		return stalls
	}
	if by == asRule && len(wanted.Operations) > 0 {
		verdict = verdict.and(r.operationIn(wanted.Operations))
	}
	if len(wanted.Namespaces) > 0 && !match.AnyName(wanted.Namespaces, r.Home()) {
		verdict = verdict.and(no(PolicyScope, "it is only for the namespaces "+words.List(wanted.Namespaces, mostNamed)))
	}
	switch {
	case wanted.NamespaceSelector == nil:
	case !r.IsNamespace():
		verdict = verdict.and(r.namespaceSelected(wanted.NamespaceSelector, match.WildLabels, PolicyScope))
	case by == asRule:
		verdict = verdict.and(no(PolicyScope, "a rule's namespaceSelector never matches a Namespace itself"))
	}
	if wanted.Name != "" {
		verdict = verdict.and(r.nameIn([]string{wanted.Name}))
	}
	return verdict.
		and(r.nameIn(wanted.Names)).
		and(r.objectSelected(wanted.Selector, match.WildLabels, PolicyScope)).
		and(r.annotated(wanted.Annotations)).
		and(r.sentBy(term))
}

func otherKind(kinds []string, r Request) Verdict {
	reason := "it is for " + words.List(kinds, mostNamed) + ", not " + cmp.Or(r.Kind, "this kind")
	return Verdict{Answer: No, Step: PolicyScope, Reason: reason, OtherKind: true}
}

func kindIn(kinds []string, r Request) Verdict {
	switch {
	case len(kinds) == 0:
		return reached
	case r.Kind == "":
		return maybe(PolicyScope, "it depends on the object's kind")
	}
	otherVersion := ""
	for _, text := range kinds {
		kind := match.ParseKind(text)
		if kind.Matches(r.APIVersion, r.Kind) {
			return reached
		}
		if kind.Matches(strings.TrimPrefix(r.Group()+"/"+kind.Version, "/"), r.Kind) {
			otherVersion = kind.Version
		}
	}
	if otherVersion != "" {
		return r.convertedFrom(otherVersion)
	}
	return otherKind(kinds, r)
}

func (r Request) annotated(wanted map[string]string) Verdict {
	if len(wanted) > 0 && r.Object == nil {
		return maybe(PolicyScope, "it depends on the object's annotations")
	}
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if !match.WildLabels(&metav1.LabelSelector{MatchLabels: map[string]string{key: wanted[key]}}, r.annotations) {
			return no(PolicyScope, "the object lacks the annotation "+key+"="+wanted[key])
		}
	}
	return reached
}
