package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

var platformNamespaces = check{
	name: "platform-namespaces", finds: "a platform namespace that is sent to Kyverno and should be skipped", needs: kube.Exclusions | kube.Controllers,
	run: func(c *cluster) {
		var evidence []string
		for _, exclusion := range c.exposed() {
			evidence = append(evidence, exclusion.Namespace.Name+" is "+string(exclusion.Status))
		}
		if len(evidence) > 0 {
			c.report(warning, Finding{
				Subject: "namespaces", Message: "Platform namespaces are not skipped: " + words.List(evidence, 4) + ".", Evidence: strings.Join(evidence, ", "),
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
	current, _ := c.Config.Selector("")
	selector := cmp.Or(current, &metav1.LabelSelector{}).DeepCopy()
	exclude := func(key string, values ...string) {
		i := slices.IndexFunc(selector.MatchExpressions, func(term metav1.LabelSelectorRequirement) bool {
			return term.Key == key && term.Operator == metav1.LabelSelectorOpNotIn
		})
		if i < 0 {
			i, selector.MatchExpressions = len(selector.MatchExpressions), append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpNotIn})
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
	webhooks := fmt.Sprintf(`{"namespaceSelector":%s}`, plan.Value(selector))
	if c.Config.WantsArray(c.Version()) {
		webhooks = "[" + webhooks + "]"
	}
	values, _ := yaml.JSONToYAML([]byte(`{"config":{"webhooks":` + webhooks + `}}`))
	return "Put this in the chart's values. It replaces the whole old selector, and a selector cannot match a prefix, so each name is listed:\n" + strings.TrimSpace(string(values))
}
