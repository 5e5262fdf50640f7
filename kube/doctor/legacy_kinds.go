package doctor

import (
	"fmt"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

var legacyKinds = check{
	name:   "legacy-kinds",
	finds:  "an object of a kind that Kyverno 1.20 freezes",
	needs:  kube.Policies | kube.Cleaners | kube.Exceptions,
	sweeps: kube.Controllers,
	run: func(c *cluster) {
		var names []string
		add := func(object plan.Ref) {
			if object.Group() == "kyverno.io" {
				names = append(names, object.String())
			}
		}
		for _, p := range c.Policies {
			add(p.Ref)
		}
		for _, cleaner := range c.Cleaners {
			add(cleaner.Ref)
		}
		for _, exception := range c.Exceptions {
			add(exception.Ref)
		}
		if len(names) == 0 {
			return
		}
		severity, consequence := info, "From 1.20 they cannot be created or edited, and Helm refuses that upgrade while any exist."
		switch running := state.ReleaseOf(c.Snapshot, admission.Admission); {
		case running.Does(release.FreezesOldKinds):
			severity, consequence = warning, "This Kyverno refuses to create or edit them, so a backup of them cannot be restored as it is."
		case running.Does(release.DeprecatesOldKinds):
			severity = warning
		}
		message := fmt.Sprintf("Kyverno 1.20 freezes the kinds of %s.", words.Count(len(names), "object"))
		if readiness := c.Readiness(); readiness != "" {
			message += " Admission policies: " + readiness + "."
		}
		c.report(severity, Finding{
			Subject:     "kyverno.io kinds",
			Message:     message,
			Evidence:    words.List(names, 60),
			Consequence: consequence,
			Fix: "See what converts with kytop policy convert --all -o table, and move each policy with --shadow, compare and cutover. " +
				"Rewrite the other rules as a MutatingPolicy, GeneratingPolicy or ImageValidatingPolicy.",
		})
	},
}
