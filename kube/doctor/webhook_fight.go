package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
)

var webhookFight = check{
	name: "webhook-fight", finds: "two writers rewriting one webhook configuration", needs: kube.Webhooks | kube.Rewrites,
	run: func(c *cluster) {
		const fighting = 3
		for _, configuration := range c.Configurations {
			rewrites := c.Survey.Rewrites[configuration.Name]
			if rewrites < fighting {
				continue
			}
			evidence := fmt.Sprintf("Its generation rose by %d in %s.", rewrites, kube.RewriteWindow)
			fix := "Find the other writer in its managedFields, and stop it: " +
				c.on("kubectl", configuration.Ref, "get", "-o", "yaml", "--show-managed-fields")
			if terms := aksTerms(configuration); len(terms) > 0 {
				evidence += " Its selector has terms that AKS adds: " + strings.Join(terms, ", ") + "."
			}
			if !configuration.AKSExempt {
				evidence += " The live object lacks the annotation admissions.enforcer/disabled."
				fix = "On AKS, set this in the chart's values. The quotes matter: a bare true makes Kyverno drop the annotation.\n" +
					"config:\n  webhookAnnotations:\n    admissions.enforcer/disabled: \"true\"\n" + fix
			}
			c.report(warning, Finding{
				Object: configuration.Ref, Message: "Two writers are fighting over this configuration.", Evidence: evidence,
				Consequence: "The API server and Kyverno's log are flooded, and which namespaces are judged flickers.", Fix: fix,
			})
		}
	},
}

func aksTerms(configuration *admission.Configuration) []string {
	var keys []string
	for _, hook := range configuration.Webhooks {
		for _, term := range cmp.Or(hook.NamespaceSelector, &metav1.LabelSelector{}).MatchExpressions {
			if (term.Key == "control-plane" || strings.HasPrefix(term.Key, "kubernetes.azure.com/")) && !slices.Contains(keys, term.Key) {
				keys = append(keys, term.Key)
			}
		}
	}
	return keys
}
