package doctor

import (
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/words"
)

var cleanupSweep = check{
	name:   "cleanup-sweep",
	finds:  "a cleanup policy whose next run would delete every object of a kind, or a Namespace that is in use",
	needs:  kube.Cleaners,
	sweeps: kube.Candidates,
	run: func(c *cluster) {
		for _, cleaner := range c.Cleaners {
			run := c.NextRun(cleaner)
			if run == nil {
				continue
			}
			consequence := "Deleting cannot be undone."
			if run.Barred() == run.Count.Deleted {
				consequence = "The controller cannot delete them now. It does so at the first run at which it can, and that cannot be undone."
			}
			for _, trap := range run.FoundTraps() {
				if !trap.Sweeping() {
					continue
				}
				c.report(warning, Finding{
					Object:      cleaner.Ref,
					Message:     cleaner.Key() + " " + trap.Message + ".",
					Evidence:    "Its next run, due " + words.Stamp(run.At) + ", deletes " + c.Candidates(cleaner) + ".",
					Consequence: consequence,
					Fix:         "If that is not meant, stop it first: " + c.on("kytop", cleaner.Ref, "cleanup", "pause"),
				})
			}
		}
	},
}
