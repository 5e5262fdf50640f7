package state

import (
	"slices"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/policy"
)

// RunsAfterAnswer reports whether no request waits for a policy. Kyverno runs the old kinds' Audit rules once it has answered,
// unless they are to warn. The new kinds always run first.
func RunsAfterAnswer(p *policy.Policy) bool {
	// An override to Enforce can move a rule ahead of the answer even where it does not make the rule refuse.
	overrides := slices.Concat(p.Departures(), p.Dormant())
	return p.Legacy() && p.Mode() == policy.Audit && string(p.Field("/spec/emitWarning")) != "true" &&
		lists.All(p.Rules, func(rule policy.Rule) bool { return rule.Job == policy.Validates }) &&
		lists.All(overrides, func(departure policy.Departure) bool { return departure.Mode == policy.Audit })
}
