package reach

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/lists"
)

// labelTest is match.Labels, or match.WildLabels for the kyverno.io kinds.
type labelTest func(*metav1.LabelSelector, map[string]string) bool

func (r Request) objectSelected(selector *metav1.LabelSelector, test labelTest, step Step) Verdict {
	switch {
	case selector.Size() == 0:
		return reached
	case !r.LabelsKnown:
		return maybe(step, "it depends on the object's labels")
	case test(selector, r.Labels):
		return reached
	}
	return no(step, "the object "+labelFault(selector, r.Labels, test))
}

func (r Request) namespaceSelected(selector *metav1.LabelSelector, test labelTest, step Step) Verdict {
	switch {
	case selector.Size() == 0:
		return reached
	case r.NamespaceUnread && !onlyByName(selector):
		return maybe(step, "it depends on the labels of namespace "+r.Home()+", which cannot be read")
	case test(selector, r.NamespaceLabels):
		return reached
	case r.Home() == "":
		return no(step, "it selects by a namespace's labels, and the object is in none")
	}
	return no(step, "namespace "+r.Home()+" "+labelFault(selector, r.NamespaceLabels, test))
}

func onlyByName(selector *metav1.LabelSelector) bool {
	isName := func(key string) bool { return key == corev1.LabelMetadataName }
	return lists.All(slices.Collect(maps.Keys(selector.MatchLabels)), isName) &&
		lists.All(selector.MatchExpressions, func(term metav1.LabelSelectorRequirement) bool { return isName(term.Key) })
}

// labelFault says which part of a selector some labels fail, as the end of a sentence.
func labelFault(selector *metav1.LabelSelector, labels map[string]string, test labelTest) string {
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		wanted := selector.MatchLabels[key]
		if !test(&metav1.LabelSelector{MatchLabels: map[string]string{key: wanted}}, labels) {
			return "lacks the label " + key + "=" + wanted
		}
	}
	for _, term := range selector.MatchExpressions {
		switch {
		case test(&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{term}}, labels):
		case term.Key == corev1.LabelMetadataName:
			return "is left out by name"
		case term.Operator == metav1.LabelSelectorOpIn:
			return "lacks the label " + term.Key + "=" + strings.Join(term.Values, " or ")
		case term.Operator == metav1.LabelSelectorOpExists:
			return "lacks the label " + term.Key
		default:
			return "is left out for its label " + term.Key + "=" + labels[term.Key]
		}
	}
	return "does not fit its selector"
}
