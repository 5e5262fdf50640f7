package match

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Texts are what the wildcards of a term are matched against.
type Texts struct {
	Name, Namespace                      string
	Labels, NamespaceLabels, Annotations map[string]string
	// Senders are the user's name and groups.
	Senders []string
}

// Stalls reports whether Kyverno would not finish matching some pattern against some name.
func Stalls(patterns []string, names ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return IsPattern(pattern) && slices.ContainsFunc(names, func(name string) bool { return Try(pattern, name).Stalls })
	})
}

// StallsOn reports whether Kyverno may not finish matching one of the term's wildcards.
func (t Term) StallsOn(texts Texts) bool {
	d := t.Resources
	for _, subject := range t.Subjects {
		if Stalls([]string{subject.Name, "system:serviceaccount:" + subject.Namespace + ":" + subject.Name}, texts.Senders...) {
			return true
		}
	}
	return Stalls(d.Names, texts.Name) ||
		Stalls([]string{d.Name}, texts.Name) ||
		Stalls(d.Namespaces, texts.Namespace) ||
		entriesStall(d.Annotations, texts.Annotations) ||
		entriesStall(matchLabelsOf(d.Selector), texts.Labels) ||
		entriesStall(matchLabelsOf(d.NamespaceSelector), texts.NamespaceLabels)
}

func matchLabelsOf(selector *metav1.LabelSelector) map[string]string {
	if selector == nil {
		return nil
	}
	return selector.MatchLabels
}

func entriesStall(wanted, set map[string]string) bool {
	for wantKey, wantValue := range wanted {
		for key, value := range set {
			if byKey := Try(wantKey, key); byKey.Stalls || byKey.Matches && Try(wantValue, value).Stalls {
				return true
			}
		}
	}
	return false
}
