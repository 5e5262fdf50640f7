package doctor

import (
	"fmt"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

var mutationErrors = check{
	name:  "mutation-errors",
	finds: "a mutating policy whose expression errors, and so refuses requests",
	needs: kube.Policies | kube.Controllers | kube.Webhooks, sweeps: kube.Reports | kube.Denials,
	run: func(c *cluster) {
		for _, p := range c.Policies {
			count := c.MutationErrors(p)
			if count == 0 {
				continue
			}
			fix := "Guard the optional field in its expression, as in object.metadata.?labels.orValue({}). "
			if blocked, _ := state.BlockedLookups(c.Snapshot, p); len(blocked) > 0 || len(state.RegistryFaults(c.Snapshot, p)) > 0 {
				fix = "Kyverno cannot read something that the policy needs, and another finding has the fix for that. "
			}
			c.report(warning, Finding{
				Object:      p.Ref,
				Message:     "Mutating policy " + p.Key() + " errors, and refuses each request on which it does.",
				Evidence:    words.Join(" One is: ", fmt.Sprintf("Reports and Events show %s.", words.Count(count, "error")), c.someError(p)),
				Consequence: "With failurePolicy Fail, an object on which it errors cannot be created or changed.",
				Fix: fix + "To admit such objects unchanged until then:\n" +
					c.on("kubectl", p.Ref, "patch", "--type=merge", "-p", ignoreErrors(p)),
			})
		}
	},
}

// ignoreErrors writes the field that the policy has already, since Kyverno rejects an old kind with both.
func ignoreErrors(p *policy.Policy) string {
	if p.Field("/spec/webhookConfiguration/failurePolicy") != nil {
		return `{"spec":{"webhookConfiguration":{"failurePolicy":"Ignore"}}}`
	}
	return `{"spec":{"failurePolicy":"Ignore"}}`
}

// someError is empty where only the sums of the reports are kept.
func (c *cluster) someError(p *policy.Policy) string {
	for _, denial := range c.Denials {
		if denial.Errored && denial.Policy.String() == p.String() {
			return denial.Object.String() + ": " + denial.Message
		}
	}
	for _, fault := range c.Reports.Faults {
		if fault.Outcome == "error" && c.PolicyOf(fault.Check) == p {
			return fault.Subject.String() + ": " + fault.Message
		}
	}
	return ""
}
