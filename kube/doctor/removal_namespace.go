package doctor

import (
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

func removeNamespace(c *cluster) {
	name := c.Survey.Leaving
	_, exists := c.Exclusion(name)
	switch {
	case !exists:
	case ttl.Protected(name):
		c.leaveOut("Namespace "+name, "this namespace belongs to the cluster")
	case len(c.Survey.Strangers) > 0:
		c.leaveOut("Namespace "+name, "this namespace is shared with "+words.List(c.Survey.Strangers, 5))
	default:
		c.report(warning, Finding{
			Subject:     "Namespace " + name,
			APIVersion:  "v1",
			Message:     "Delete the namespace.",
			Evidence:    "It holds nothing but Kyverno's own objects.",
			Consequence: "Kyverno's ConfigMap and certificates go with it.",
			Fix:         c.command("kubectl", "delete", "namespace", name),
		})
	}
}
