package admission

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kytop/kytop/kube/plan"
)

// IgnoredEntries says what a release ignores of a webhooks key that is a list of several entries, or is empty.
func (c *Config) IgnoredEntries(release string) string {
	switch {
	case len(c.entries) < 2:
		return ""
	case c.WantsArray(release):
		return "Kyverno up to 1.13.0 reads only the first entry of the list, and ignores " + string(plan.Value(c.entries[1:]))
	}
	return "Kyverno from 1.13.1 reads an object, and ignores the whole list"
}

// MergedEntries is one entry with the selectors of them all.
func (c *Config) MergedEntries() WebhookSettings {
	var merged WebhookSettings
	for _, entry := range c.entries {
		merged.NamespaceSelector = both(merged.NamespaceSelector, entry.NamespaceSelector)
		merged.ObjectSelector = both(merged.ObjectSelector, entry.ObjectSelector)
	}
	return merged
}

func both(a, b *metav1.LabelSelector) *metav1.LabelSelector {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return &metav1.LabelSelector{
		MatchLabels:      labels.Merge(a.MatchLabels, b.MatchLabels),
		MatchExpressions: slices.Concat(a.MatchExpressions, b.MatchExpressions),
	}
}
