package doctor

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

// RemovalFeeds is what verifying a removal reads.
const RemovalFeeds = kube.OrphanFeeds | kube.Definitions | kube.Namespaces | kube.Leftovers | kube.Reports | kube.Policies |
	kube.Cleaners | kube.Exceptions

// removalChecks are the steps of a removal, in order. kytop prints the deletions of CRDs and namespaces, and never runs them.
var removalChecks = []check{
	{
		name:  "remove-backup",
		finds: "a policy or exception that removing the CRDs would take along",
		needs: removalBasis | kube.Policies | kube.Cleaners | kube.Exceptions,
		run:   backUpFirst,
	},
	{name: "remove-controllers", finds: "a controller that is still installed", needs: removalBasis, run: uninstallControllers},
	{name: "remove-webhooks", finds: "a webhook configuration that remains", needs: removalBasis | kube.Backends, run: removeWebhooks},
	{name: "remove-crds", finds: "a CRD that remains", needs: removalBasis | kube.Definitions | kube.Reports, run: removeCRDs},
	{name: "remove-namespace", finds: "a namespace that remains", needs: removalBasis | kube.Leftovers, run: removeNamespace},
}

const removalBasis = kube.Installations | kube.Webhooks | kube.Namespaces

// VerifyRemoval lists the steps that remain as warnings, in order, and what it leaves out as info.
func VerifyRemoval(snapshot *kube.Snapshot, now time.Time) ([]Finding, []kube.Problem) {
	findings, problems := run(removalChecks, snapshot, now)
	step := 0
	for i, f := range findings {
		if f.Severity != info {
			step++
			findings[i].Message = fmt.Sprintf("Step %d: %s", step, f.Message)
		}
	}
	return findings, problems
}

// staying is the namespace of another installation, or empty.
func (c *cluster) staying() string {
	for _, controller := range c.Survey.Controllers {
		if controller.Namespace != c.Survey.Leaving {
			return controller.Namespace
		}
	}
	return ""
}

func (c *cluster) leaveOut(subject, reason string) {
	c.report(info, Finding{
		Subject:     subject,
		Message:     "Left out: " + reason + ".",
		Consequence: "Deleting it would break something else.",
		Fix:         "Keep it.",
	})
}

func backUpFirst(c *cluster) {
	if objects := len(c.Policies) + len(c.Cleaners) + len(c.Exceptions); objects > 0 && c.staying() == "" {
		c.report(warning, Finding{
			Subject: "policies", Message: "Back up.", Evidence: words.Count(objects, "object") + " of Kyverno's kinds exist.",
			Consequence: "The steps below delete them.", Fix: c.command("kytop", "backup", "kyverno-backup.yaml"),
		})
	}
}

func uninstallControllers(c *cluster) {
	var names []string
	fix := "Uninstall it through whatever installed it: Helm, GitOps, an operator or a cloud marketplace."
	for _, controller := range c.Survey.Controllers {
		if controller.Namespace != c.Survey.Leaving || c.reportHeld(controller) {
			continue
		}
		names = append(names, controller.Key())
		switch release, byHelm := strings.CutPrefix(controller.Manager, "Helm release "); {
		case controller.Marketplace:
			fix = "A marketplace or an operator installed it: uninstall it there."
		case byHelm:
			fix = plan.Shell("helm", "uninstall", release, "-n", controller.Namespace, "--kube-context="+c.Cluster.Context) +
				"\nIf a cloud marketplace installed that release, uninstall it there instead."
		case controller.Manager != "":
			fix = "Remove it from " + controller.Manager + ". If a cloud marketplace installed it, uninstall it there instead."
		}
	}
	if len(names) > 0 {
		c.report(warning, Finding{
			Subject: "controllers", Message: "Uninstall Kyverno.", Evidence: strings.Join(names, ", "),
			Consequence: "Whatever is deleted by hand, its installer or its controllers put back.", Fix: fix,
		})
	}
}

func removeWebhooks(c *cluster) {
	var names []string
	for _, configuration := range c.Configurations {
		used := c.staying() != "" &&
			!slices.ContainsFunc(configuration.Webhooks, func(hook admission.Webhook) bool { return hook.Service.Namespace != c.staying() })
		if used {
			c.leaveOut(configuration.Name, "the installation in "+c.staying()+" uses this configuration")
		} else {
			names = append(names, configuration.Name)
		}
	}
	severity := warning
	if len(c.Blocking(c.now)) > 0 {
		severity = critical
	}
	if len(names) > 0 {
		c.report(severity, Finding{
			Subject:     "webhooks",
			Message:     "Remove the webhook configurations.",
			Evidence:    strings.Join(names, ", "),
			Consequence: "Without Kyverno, those that fail closed block writes and namespace deletion.",
			Fix:         c.command("kytop", "webhooks", "prune"),
		})
	}
}
