package doctor

import (
	"fmt"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

var frozenPods = check{
	name:  "frozen-pods",
	finds: "a mutation of a Pod's immutable spec that also runs on UPDATE",
	needs: kube.Policies | kube.Controllers | kube.Exclusions, sweeps: kube.Exceptions, consults: kube.Annotations,
	run: func(c *cluster) {
		for _, p := range c.Policies {
			for _, freeze := range state.Freezes(c.Snapshot, p) {
				c.reportFreeze(freeze, state.FrozenBy(c.Snapshot, freeze, c.now))
			}
		}
	},
}

func (c *cluster) reportFreeze(freeze state.Freeze, frozen state.FrozenPods) {
	p := freeze.Policy
	f := Finding{
		Object:      p.Ref,
		Message:     fmt.Sprintf("Policy %s freezes Pods that lack its mutation: it changes their spec on UPDATE.", p.Key()),
		Evidence:    fmt.Sprintf("%s writes %s, which cannot change once a Pod exists.", theRule(freeze.Rule), freeze.Fields()),
		Consequence: "The API server refuses every update of such a Pod. It cannot be labelled or lose a finalizer, so its deletion and its Job can hang.",
		Fix:         "Set operations: [CREATE] in the rule's match: " + c.on("kubectl", p.Ref, "edit"),
	}
	if !p.Legacy() {
		f.Fix = "Set operations: [CREATE] for Pods in its matchConstraints: " + c.on("kubectl", p.Ref, "edit")
	}
	if freeze.Repeats() {
		f.Message = fmt.Sprintf("Policy %s freezes Pods: it adds to their spec again on each UPDATE.", p.Key())
	}
	f.Evidence = words.Join("\n", f.Evidence,
		listPods("Stuck in deletion: ", frozen.Stuck), listPods("Frozen: ", frozen.Sure), listPods("Perhaps frozen: ", frozen.Maybe))
	severity := warning
	switch {
	case frozen.Unread != "":
		f.Evidence += "\nIt is unknown which other Pods are frozen: " + frozen.Unread + "."
	case len(frozen.Stuck)+len(frozen.Sure)+len(frozen.Maybe) == 0 && !freeze.Repeats():
		severity = info
		f.Message = fmt.Sprintf("Policy %s could freeze Pods: it changes their spec on UPDATE.", p.Key())
		f.Evidence += "\nNo Pod is known to be frozen now. An edit of the mutation, or a Pod that gets past it, would change that."
	}
	c.report(severity, f)
}

func listPods(lead string, pods []plan.Ref) string {
	if len(pods) == 0 {
		return ""
	}
	var keys []string
	for _, pod := range pods {
		keys = append(keys, pod.Key())
	}
	return lead + words.List(keys, 10)
}

// theRule starts a sentence. A policy in CEL has one rule, without a name.
func theRule(rule policy.Rule) string {
	if rule.Name == "" {
		return "It"
	}
	return "Rule " + rule.Name
}
