package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/cause"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

var blocking = check{
	name: "blocking", finds: "a fail-closed resource webhook that cannot be called, so that writes fail now",
	needs: kube.Webhooks | kube.Backends, sweeps: kube.Policies | kube.Namespaces,
	run: func(c *cluster) {
		hooks := c.Blocking(c.now)
		if len(hooks) == 0 {
			return
		}
		resources, namespaces := c.Reach(hooks)
		why, fix := c.diagnose(hooks[0])
		evidence := words.Join(": ", hooks[0].Broken(c.now), hooks[0].CallError)
		c.report(critical, Finding{
			Subject: "admission",
			Message: fmt.Sprintf("BLOCKING NOW: %s fail, as %s.", c.DescribeBlock(hooks), why),
			Evidence: fmt.Sprintf("%s fails closed, and %s.\nWrites: %s\nNamespaces: %s\nPolicies behind it: %s", hooks[0].Name, evidence,
				strings.Join(resources, ", "), words.List(namespaces, 30), cmp.Or(words.List(c.policiesOn(hooks), 30), "none")),
			Consequence: "Pods cannot be created or replaced there. Audit policies block just as Enforce ones do, " +
				"and cannot be edited meanwhile.",
			Fix: fix,
		})
	},
}

func (c *cluster) diagnose(hook admission.Webhook) (why, fix string) {
	controller := c.Install.Controller(admission.Admission)
	switch {
	case hook.Backend == admission.BackendMissing && c.NotOrphaned(hook.Configuration) == "":
		return "the webhooks are orphaned", c.command("kytop", "webhooks", "prune")
	case hook.CallError != "":
		return "the API server cannot call Kyverno, though its Pods are Ready", c.mendCall(hook, cause.OfCall(hook.CallError)) +
			"\n" + c.unlock()
	case hook.Backend == admission.BackendDown, hook.Backend == admission.BackendMissing:
		if controller == nil {
			return "Kyverno is down", c.unlock()
		}
		if hook.Backend == admission.BackendMissing && controller.Ready > 0 {
			return "Kyverno's Service is gone", c.mendService(hook) + "\n" + c.unlock()
		}
		logs := "Bring Kyverno back, starting with: " + c.on("kubectl", controller.Ref, "logs", "-c", controller.Container)
		return "Kyverno is down", cmp.Or(c.stopped(controller), c.mendPods(controller), logs) + "\n" + c.unlock()
	case hook.CAExpires.IsZero():
		return "the webhook's caBundle is missing or is not a certificate", c.mendCertificates(hook) + "\n" + c.unlock()
	}
	return "the CA has expired", c.mendCertificates(hook) + "\n" + c.unlock()
}

// policiesOn names the policies that make Kyverno register fail-closed webhooks.
func (c *cluster) policiesOn(hooks []admission.Webhook) []string {
	var names []string
	for _, p := range c.Policies {
		carried := slices.ContainsFunc(p.Rules, func(rule policy.Rule) bool {
			return slices.ContainsFunc(hooks, func(hook admission.Webhook) bool { return reach.IsWebhookFor(hook, p, rule) })
		})
		if carried && p.Admission && !p.Native && c.FailurePolicy(p) == "Fail" && c.Inert(p) == "" {
			names = append(names, p.Key())
		}
	}
	return names
}
