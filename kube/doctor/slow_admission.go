package doctor

import (
	"fmt"
	"slices"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

var slowAdmission = check{
	name: "slow-admission", finds: "a policy or a webhook whose p99 is over half of its timeout",
	needs: kube.Policies | kube.Webhooks, consults: kube.Traffic | kube.Callers,
	run: func(c *cluster) {
		const consequence = "A call that times out refuses the request under the failure policy Fail, and lets it through unjudged under Ignore."
		fix := "Make the rule cheaper, or narrow what it matches. To measure again: " + c.command("kytop", "get", "traffic")
		var named []*policy.Policy
		warned := false
		for _, slow := range state.SlowPolicies(c.Snapshot) {
			evidence := fmt.Sprintf("Estimated from %s %s.", words.Count(int(slow.Count), "evaluation"), over(slow.Window, "Kyverno"))
			if state.RunsAfterAnswer(slow.Policy) {
				c.report(info, Finding{
					Object:   slow.Policy.Ref,
					Message:  fmt.Sprintf("%s has a p99 of %s. It is in Audit, so Kyverno runs it after it has answered.", slow.Policy.Key(), slow.P99),
					Evidence: evidence,
					Consequence: fmt.Sprintf("No request waits for it, but its results come late. "+
						"With Enforce or emitWarning, requests would wait, and its webhook times out at %s.", slow.Timeout),
					Fix: fix,
				})
				continue
			}
			named, warned = append(named, slow.Policy), true
			c.report(warning, Finding{
				Object:      slow.Policy.Ref,
				Message:     fmt.Sprintf("%s has a p99 of %s, and its webhook times out at %s.", slow.Policy.Key(), slow.P99, slow.Timeout),
				Evidence:    evidence,
				Consequence: consequence, Fix: fix,
			})
		}
		for _, slow := range state.SlowWebhooks(c.Snapshot) {
			if slices.ContainsFunc(slow.Policies, func(p *policy.Policy) bool { return slices.Contains(named, p) }) {
				continue
			}
			warned = true
			c.report(warning, Finding{
				Subject: "webhook " + slow.Name,
				Message: fmt.Sprintf("Calls of %s have a p99 of %s, and time out at %s.", slow.Name, slow.P99, slow.Timeout),
				Evidence: fmt.Sprintf("Estimated from %s %s.%s", words.Count(int(slow.Count), "call"), over(slow.Window, "the API server"),
					slowestFirst(slow.Policies)),
				Consequence: consequence, Fix: fix,
			})
		}
		if slow, found := state.SlowReviews(c.Snapshot); found && !warned {
			c.report(warning, Finding{
				Subject: "admission",
				Message: fmt.Sprintf("Kyverno's reviews have a p99 of %s, and a webhook times out at %s.", slow.P99, slow.Timeout),
				Evidence: fmt.Sprintf("Estimated from %s %s.%s", words.Count(int(slow.Count), "call"), over(slow.Window, "Kyverno"),
					slowestFirst(slow.Policies)),
				Consequence: consequence, Fix: fix,
			})
		}
	},
}

// over says what time a count covers.
func over(window time.Duration, process string) string {
	if window == 0 {
		return "since " + process + " started"
	}
	return "in the last " + words.Span(window)
}

func keysOf(policies []*policy.Policy) string {
	var keys []string
	for _, p := range policies {
		keys = append(keys, p.Key())
	}
	return words.List(keys, 3)
}

// slowestFirst names the policies for which a call waits.
func slowestFirst(policies []*policy.Policy) string {
	policies = lists.Without(policies, state.RunsAfterAnswer)
	if len(policies) == 0 {
		return ""
	}
	return " Its policies, slowest first: " + keysOf(policies) + "."
}
