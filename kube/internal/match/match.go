// Package match has Kyverno's wildcards and selectors, and the records in which policies say what they select.
package match

import (
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Name matches one of Kyverno's wildcard patterns, in bounded time. Try also tells whether Kyverno would finish.
func Name(pattern, name string) bool {
	if pattern == "*" || pattern == name {
		return true
	}
	if !IsPattern(pattern) {
		return false
	}
	return walk([]rune(pattern), []rune(name)).Matches
}

// AnyName reports whether some pattern matches.
func AnyName(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Name(pattern, name) })
}

// IsPattern reports whether text holds a wildcard.
func IsPattern(text string) bool { return strings.Contains(text, "*") || strings.Contains(text, "?") }

// Compile prepares an ordinary label selector. A nil or invalid one matches nothing.
func Compile(selector *metav1.LabelSelector) labels.Selector {
	compiled, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return compiled
}

// Labels evaluates a selector once.
func Labels(selector *metav1.LabelSelector, set map[string]string) bool {
	return Compile(selector).Matches(labels.Set(set))
}

// WildLabels is Labels with wildcards allowed in matchLabels, as in Kyverno's engine.
func WildLabels(selector *metav1.LabelSelector, set map[string]string) bool {
	if selector == nil {
		return false
	}
	for wantKey, wantValue := range selector.MatchLabels {
		found := false
		for key, value := range set {
			found = found || Name(wantKey, key) && Name(wantValue, value)
		}
		if !found {
			return false
		}
	}
	return Labels(&metav1.LabelSelector{MatchExpressions: selector.MatchExpressions}, set)
}

// Kind is a parsed kind selector such as "apps/v1/Deployment/scale". Each part is a pattern.
type Kind struct {
	Group, Version, Kind, Subresource string
}

var apiVersion = regexp.MustCompile(`^(\*|v\d(alpha\d|beta\d)?)$`)

// ParseKind reads a kind selector. One that Kyverno cannot read matches nothing.
func ParseKind(text string) Kind {
	cut := strings.LastIndex(text, "/") + 1
	parts := strings.Split(text[:cut]+strings.ReplaceAll(text[cut:], ".", "/"), "/")
	versioned := apiVersion.MatchString(parts[0])
	switch {
	case text == "", len(parts) > 4:
		return Kind{}
	case len(parts) == 1, len(parts) == 2 && (!versioned || parts[0] == "*" && parts[1] == strings.ToLower(parts[1])):
		parts = append([]string{"*", "*"}, parts...)
	case len(parts) < 4 && versioned:
		parts = append([]string{"*"}, parts...)
	}
	parts = append(parts, "")
	return Kind{Group: parts[0], Version: parts[1], Kind: parts[2], Subresource: parts[3]}
}

// Matches reports whether the selector takes a kind itself, not only its subresources.
func (k Kind) Matches(apiVersion, kind string) bool {
	group, version, grouped := strings.Cut(apiVersion, "/")
	if !grouped {
		group, version = "", apiVersion
	}
	return Name(k.Group, group) && Name(k.Version, version) && Name(k.Kind, kind) && Name(k.Subresource, "")
}
