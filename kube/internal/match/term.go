package match

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kytop/kytop/kube/words"
)

// Empty reports whether the term says nothing, in which case it neither matches nor excludes.
func (t Term) Empty() bool {
	d := t.Resources
	lists := len(d.Kinds) + len(d.Namespaces) + len(d.Names) + len(d.Operations) + len(d.Annotations)
	return lists == 0 && d.Name == "" && d.Selector == nil && d.NamespaceSelector == nil && !t.ByUser()
}

// OnlyOperations reports whether the term would be empty without its operations.
func (t Term) OnlyOperations() bool {
	t.Resources.Operations = nil
	return t.Empty()
}

// String says in words what the term takes.
func (t Term) String() string {
	d := t.Resources
	parts := []string{cmp.Or(strings.Join(d.Kinds, ", "), "everything")}
	add := func(lead, text string) {
		if text != "" {
			parts = append(parts, lead+" "+text)
		}
	}
	add("named", words.Join(", ", append([]string{d.Name}, d.Names...)...))
	add("in", strings.Join(d.Namespaces, ", "))
	add("in namespaces labelled", describeSelector(d.NamespaceSelector))
	add("labelled", describeSelector(d.Selector))
	add("annotated", labels.Set(d.Annotations).String())
	add("on", strings.Join(d.Operations, " or "))
	add("from", t.Senders())
	return strings.Join(parts, " ")
}

// describeSelector keeps wildcards, which a Kubernetes selector would reject.
func describeSelector(selector *metav1.LabelSelector) string {
	if selector == nil {
		return ""
	}
	expressions := Compile(&metav1.LabelSelector{MatchExpressions: selector.MatchExpressions})
	return words.Join(",", labels.Set(selector.MatchLabels).String(), expressions.String())
}

// Senders says in words whose requests the term takes, or is empty.
func (t Term) Senders() string {
	var subjects []string
	for _, subject := range t.Subjects {
		subjects = append(subjects, subject.Kind+" "+words.Join("/", subject.Namespace, subject.Name))
	}
	holders := func(kind string, roles []string) string {
		if len(roles) == 0 {
			return ""
		}
		return "holders of the " + kind + " " + strings.Join(roles, " or ")
	}
	return words.Join(" who are also ", strings.Join(subjects, " or "), holders("Role", t.Roles), holders("ClusterRole", t.ClusterRoles))
}

// NamesPods reports whether a kind selector is about Pods or a subresource of theirs.
func NamesPods(kind string) bool { return ParseKind(kind).Kind == "Pod" }
