package doctor

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

var platformNamespaces = check{
	name:  "platform-namespaces",
	finds: "a platform namespace that is sent to Kyverno and should be skipped",
	needs: kube.Exclusions | kube.Controllers,
	run: func(c *cluster) {
		var evidence []string
		for _, exclusion := range c.exposed() {
			evidence = append(evidence, exclusion.Namespace.Name+" is "+string(exclusion.Status))
		}
		if len(evidence) > 0 {
			c.report(warning, Finding{
				Subject:     "namespaces",
				Message:     "Platform namespaces are not skipped: " + words.List(evidence, 4) + ".",
				Evidence:    strings.Join(evidence, ", "),
				Consequence: "They depend on Kyverno being up, even where it only filters them, and may be what it needs to come back.",
				Fix:         c.skipping(nil),
			})
		}
	},
}

func (c *cluster) exposed() []admission.Exclusion {
	return slices.DeleteFunc(slices.Clone(c.Exclusions), func(e admission.Exclusion) bool {
		return len(c.Install.Controllers) == 0 || e.Status == admission.Skipped || !c.Platform(e.Namespace)
	})
}

// skipping prints the whole selector, with the platform's namespaces and some more left out, since the chart's value replaces the old one.
func (c *cluster) skipping(more []string) string {
	settings := c.Config.Settings()
	selector := cmp.Or(settings.NamespaceSelector, &metav1.LabelSelector{}).DeepCopy()
	exclude := func(key string, values ...string) {
		i := slices.IndexFunc(selector.MatchExpressions, func(term metav1.LabelSelectorRequirement) bool {
			return term.Key == key && term.Operator == metav1.LabelSelectorOpNotIn
		})
		if i < 0 {
			i = len(selector.MatchExpressions)
			selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{
				Key:      key,
				Operator: metav1.LabelSelectorOpNotIn,
			})
		}
		term := &selector.MatchExpressions[i]
		term.Values = slices.Compact(slices.Sorted(slices.Values(append(term.Values, values...))))
	}
	for _, name := range more {
		exclude(corev1.LabelMetadataName, name)
	}
	for _, exclusion := range c.exposed() {
		if ns := exclusion.Namespace; ns.Labels[admission.FluxLabel] == "flux-system" && ns.Name != "flux-system" {
			exclude(admission.FluxLabel, "flux-system")
		} else {
			exclude(corev1.LabelMetadataName, ns.Name)
		}
	}
	settings.NamespaceSelector = selector
	if c.byHand() {
		return c.thaw() + " Each webhook needs this namespaceSelector: " + string(plan.Value(selector))
	}
	return "Put this in the chart's values. It replaces the whole old selector, and a selector cannot match a prefix, " +
		"so each name is listed:\n" +
		c.chartValues(settings)
}

// chartValues is the YAML that gives the ConfigMap's webhooks key these settings, in the shape that the running release reads.
func (c *cluster) chartValues(settings admission.WebhookSettings) string {
	webhooks := string(plan.Value(settings))
	if c.Config.WantsArray(c.Version()) {
		webhooks = "[" + webhooks + "]"
	}
	return strings.TrimSpace(plan.YAML([]byte(`{"config":{"webhooks":` + webhooks + `}}`)))
}
