package doctor

import (
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

var ttlRights = check{
	name:   "ttl-rights",
	finds:  "a type with TTLs or a cleanup policy that the cleanup controller may not delete",
	needs:  kube.Controllers,
	sweeps: kube.TTLs | kube.Cleaners,
	run: func(c *cluster) {
		if c.Install.Controller(admission.Cleanup) == nil {
			return
		}
		types, unknown := c.Undeletable()
		for _, resource := range types {
			consequence := "They stay for ever."
			if released := c.Released([]plan.Ref{resource}, c.now); len(released) > 0 {
				consequence += " Mending it releases what is overdue at once: " + words.List(released, 10) + "."
			}
			c.report(warning, Finding{
				Subject: resource.GroupResource(), Message: "Kyverno will not delete " + resource.GroupResource() + ", for want of RBAC.",
				Evidence: "An access review shows " + c.CleanupFate(resource).Reason + ".", Consequence: consequence,
				Fix: "Read and apply the ClusterRole that this prints: " + c.command("kytop", "rbac", "cleanup"),
			})
		}
		c.unreviewed(unknown)
	},
}

// unreviewed reports that an access review gave no answer.
func (c *cluster) unreviewed(reason string) {
	if reason != "" && reason != kube.CheckingRights {
		c.unread = append(c.unread, kube.Problem{Source: "subjectaccessreviews.authorization.k8s.io", Reason: reason, State: "failed"})
	}
}
