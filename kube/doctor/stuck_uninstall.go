package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/plan"
)

var stuckUninstall = check{
	name:  "stuck-uninstall",
	finds: "a controller's Deployment that waits for one of Kyverno's finalizers",
	needs: kube.Installations,
	run: func(c *cluster) {
		for _, controller := range c.Survey.Controllers {
			c.reportHeld(controller)
		}
	},
}

// reportHeld reports whether a Deployment is being deleted and waits for a finalizer that only its own Pods would remove.
func (c *cluster) reportHeld(controller *admission.Controller) bool {
	ofKyverno := func(finalizer string) bool { return strings.HasPrefix(finalizer, "kyverno.io/") }
	others := slices.DeleteFunc(slices.Clone(controller.Finalizers), ofKyverno)
	if !controller.Deleting || len(others) == len(controller.Finalizers) {
		return false
	}
	held := slices.DeleteFunc(slices.Clone(controller.Finalizers), func(finalizer string) bool { return !ofKyverno(finalizer) })
	patch := fmt.Sprintf(`[{"op":"test","path":"/metadata/finalizers","value":%s},{"op":"replace","path":"/metadata/finalizers",`+
		`"value":%s}]`,
		plan.Value(controller.Finalizers), plan.Value(others))
	c.report(warning, Finding{
		Object: controller.Ref,
		Message: "Deployment " + controller.Key() + " is already being deleted, and waits for the finalizer " +
			strings.Join(held, ", ") + ".",
		Evidence:    fmt.Sprintf("Only its own Pods remove that, and %d are ready.", controller.Ready),
		Consequence: "Without them the uninstall never ends, and its webhooks cannot be proven orphaned.",
		Fix: "Remove the finalizer, then prune the webhooks:\n" +
			c.on("kubectl", controller.Ref, "patch", "--type=json", "-p", patch) + "\n" +
			c.command("kytop", "webhooks", "prune") + "\n" +
			"The charts of 1.13 to 1.17 put such finalizers on ServiceAccounts and RBAC objects too. This lists them:\n" +
			c.command("kubectl", "get", "serviceaccounts,roles,rolebindings,clusterroles,clusterrolebindings", "-A", "-o",
				"custom-columns=KIND:.kind,NAME:.metadata.name,FINALIZERS:.metadata.finalizers") + " | grep kyverno.io/",
	})
	return true
}
