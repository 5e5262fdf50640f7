package doctor

import (
	"slices"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

var exceptionErrors = check{
	name:  "exception-errors",
	finds: "a CEL exception whose condition errors on a DELETE, which a Deny policy then refuses",
	needs: kube.Exceptions | kube.Policies,
	run: func(c *cluster) {
		for _, e := range c.Exceptions {
			mend := e.Mend()
			named := slices.DeleteFunc(slices.Clone(c.Policies), func(p *policy.Policy) bool {
				_, exempts := e.Exempts(p)
				return !exempts
			})
			exposed := slices.DeleteFunc(slices.Clone(named), func(p *policy.Policy) bool { return !seesNoObject(p) })
			// kytop's own are mended before a policy comes to cover DELETE.
			if len(mend.Changes) == 0 || len(exposed) == 0 && !e.ByKytop() {
				continue
			}
			severity, consequence := warning, "If its policy comes to deny on DELETE, Kyverno refuses to delete what that policy matches."
			if i := slices.IndexFunc(exposed, refusesErrors); i >= 0 {
				severity, consequence = critical, "Policy "+exposed[i].Key()+" refuses the deletes on which it errors."
			}
			fix := "Guard the condition:\n" + mend.Kubectl(c.Cluster.Context)
			for _, p := range named {
				fix += "\n" + c.reload(p, e.ResourceVersion)
			}
			c.report(severity, Finding{
				Object:      e.Ref,
				Message:     "Exception " + e.Key() + " errors on a DELETE.",
				Evidence:    "Its condition reads the object, and on a DELETE Kyverno passes an empty map in its place.",
				Consequence: consequence,
				Fix:         fix,
			})
		}
	},
}

// seesNoObject reports whether a policy is applied to requests that carry no object.
func seesNoObject(p *policy.Policy) bool {
	constraints := p.Rules[0].Scope.Constraints
	return constraints != nil && slices.ContainsFunc(constraints.ResourceRules, func(rule match.ResourceRule) bool {
		return match.AnyName(rule.Operations, match.Delete) || match.AnyName(rule.Operations, match.Connect)
	})
}

func refusesErrors(p *policy.Policy) bool { return p.Blocks() && p.FailurePolicy == "Fail" }

// reload is the command that makes Kyverno load a policy's exceptions again. The mark must differ from the last one.
func (c *cluster) reload(p *policy.Policy, mark string) string {
	note := []string{mark}
	for _, e := range c.Exceptions {
		if _, exempts := e.Exempts(p); exempts {
			note = append(note, e.Key())
		}
	}
	return plan.Touch(p.Ref, policy.ReloadAnnotation, strings.Join(note, " ")).Kubectl(c.Cluster.Context)
}
