package doctor

import (
	"fmt"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/internal/uses"
	"github.com/kytop/kytop/kube/policy"
)

var lookupRights = check{
	name:  "lookup-rights",
	finds: "a rule that reads something which one of Kyverno's controllers may not, or a GlobalContextEntry that does not exist",
	needs: kube.Controllers | kube.Policies, sweeps: kube.Namespaces,
	run: func(c *cluster) {
		entriesUnread := state.ProblemsOf(c.Snapshot, state.ContextEntries)
		c.unread = append(c.unread, entriesUnread...)
		for _, p := range c.Policies {
			blocked, unknown := state.BlockedLookups(c.Snapshot, p)
			if len(entriesUnread) == 0 {
				c.unreviewed(unknown)
			}
			for _, lookup := range state.BeyondLacks(c.Snapshot, p, blocked) {
				c.report(warning, Finding{
					Object:      p.Ref,
					Message:     "Policy " + p.Key() + " cannot do its work: " + lookup.String() + ".",
					Evidence:    c.lookupEvidence(lookup),
					Consequence: c.lookupConsequence(p, lookup),
					Fix:         c.mendLookup(lookup),
				})
			}
		}
	},
}

func (c *cluster) lookupEvidence(lookup state.BlockedLookup) string {
	evidence := theRule(lookup.Rule) + " needs it for " + lookup.For
	if len(lookup.Missing) == 0 {
		return evidence + "."
	}
	if lookup.Entry != "" {
		evidence += ", which reads the GlobalContextEntry " + lookup.Entry
	}
	return evidence + ". An access review for " + c.Install.Controller(lookup.Component).User() + " denies it."
}

func (c *cluster) lookupConsequence(p *policy.Policy, lookup state.BlockedLookup) string {
	switch {
	case lookup.HasDefault:
		return "The call fails in silence, and the rule goes by the entry's default value."
	case lookup.Stage == uses.Following:
		return "Kyverno cannot find the clones of a source that has changed, so they go stale."
	case lookup.Stage != uses.Judging:
		return "What the rule should generate or change stays as it is."
	case lookup.Entry != "" && !p.Legacy():
		return "The expression does not get the entry's data, so its answer is an error or is wrong."
	case lookup.Component == admission.Reports:
		return "Background scans report an error in place of a result."
	case p.Inert() != "":
		return "The policy is " + p.Inert() + "."
	case lookup.Rule.Job == policy.Mutates && c.RefusesOnError(p),
		lookup.Rule.Judges() && p.Mode() == policy.Enforce && c.FailurePolicy(p) == "Fail":
		return "The rule ends in an error wherever it gets to that lookup, and the request is refused."
	}
	return "The rule ends in an error wherever it gets to that lookup."
}

func (c *cluster) mendLookup(lookup state.BlockedLookup) string {
	if len(lookup.Missing) == 0 {
		return "Create the entry, or correct its name in the policy: " + c.command("kubectl", "get", "globalcontextentries")
	}
	fix := fmt.Sprintf("Add to the chart's values:\n%sController:\n  rbac:\n    clusterRole:\n      extraResources:\n"+
		"      - {apiGroups: [%q], resources: [%q], verbs: [%s]}",
		lookup.Component, lookup.Resource.Group(), lookup.Resource.Resource, strings.Join(lookup.Missing, ", "))
	if len(lookup.Namespaces) > 0 {
		fix += "\nA Role in each namespace that it reads is enough, and safer."
	}
	fix += "\nWhoever may write a policy can use that right through it."
	if lookup.Entry != "" {
		fix += " Then create the entry anew, so that Kyverno loads it again."
	}
	return fix
}
