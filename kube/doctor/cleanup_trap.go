package doctor

import (
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/internal/preview"
)

var cleanupTrap = check{
	name:   "cleanup-trap",
	finds:  "a cleanup policy with a condition that is never true or that fails, or a rule that lists nothing",
	needs:  kube.Cleaners,
	sweeps: kube.Candidates,
	run: func(c *cluster) {
		for _, cleaner := range c.Cleaners {
			for _, trap := range c.Traps(cleaner) {
				if trap.Sweeping() {
					continue
				}
				c.report(warning, Finding{
					Object:      cleaner.Ref,
					Message:     cleaner.Key() + " " + trap.Message + ".",
					Evidence:    "What its next run deletes: " + c.Candidates(cleaner) + ".",
					Consequence: trapConsequences[trap.Kind],
					Fix: "Mend a copy, and preview that before you apply it, since it may then delete much more: " +
						c.command("kytop", "cleanup", "preview", "-f", "policy.yaml"),
				})
			}
		}
	},
}

const (
	deletesTooLittle = "What it should delete stays, and its status shows no error."
	deletesTooMuch   = "It deletes objects that it was meant to keep."
)

var trapConsequences = map[preview.TrapKind]string{
	preview.NeverTrue:       deletesTooLittle,
	preview.ListsNothing:    deletesTooLittle,
	preview.AlwaysTrue:      deletesTooMuch,
	preview.ExcludesNothing: deletesTooMuch,
	preview.IgnoredSelector: "It deletes Namespaces that it was meant to keep, or keeps those that it was meant to delete.",
	preview.FirstObject:     "It deletes or keeps each object for what is true of another.",
	preview.ConditionErrors: "Kyverno repeats the run a few times and writes no lastExecutionTime. Then it stops scheduling the policy.",
}
