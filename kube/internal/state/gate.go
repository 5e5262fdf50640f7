package state

import (
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/policy"
)

// Gate is what stands between requests and one policy, beside the policy's own terms.
type Gate struct {
	Policy     *policy.Policy
	snapshot   *Snapshot
	gates      reach.Admission
	exemptions []reach.Exemption
	// planned is set for a policy that has no webhook yet, or that will get another.
	planned *admission.Webhook
}

// GateOf goes by the live webhooks.
func GateOf(s *Snapshot, p *policy.Policy, now time.Time) Gate {
	return Gate{Policy: p, snapshot: s, gates: Gates(s), exemptions: s.exemptions(p, now)}
}

// PlannedGate goes by the webhook that Kyverno would make of its ConfigMap. Applying the policy makes it load the exceptions.
func PlannedGate(s *Snapshot, p *policy.Policy, now time.Time) Gate {
	applied := *p
	applied.Writes.Any = now
	gate := Gate{Policy: p, snapshot: s, gates: Gates(s), exemptions: s.exemptions(&applied, now)}
	gate.planned = &admission.Webhook{Name: "that Kyverno will make", ObjectSelector: s.Config.Settings().ObjectSelector}
	// The shared webhooks of the old kinds have the ConfigMap's match conditions.
	if p.Legacy() && !p.Conditional {
		shared := lists.Find(s.Webhooks, func(hook admission.Webhook) bool { return reach.IsWebhookFor(hook, p, p.Rules[0]) })
		gate.planned.MatchConditions, gate.planned.FailsClosed = shared.MatchConditions, p.FailurePolicy == "Fail"
	}
	return gate
}

// Lets decides whether admission applies a rule to a request that the rule's own conditions are known to take.
func (g Gate) Lets(rule policy.Rule, request reach.Request) reach.Verdict {
	rule.Scope.Comparisons, rule.Scope.CELPreconditions, rule.Scope.Conditions = match.Comparisons{}, nil, nil
	route := reach.Route{Carriers: func() []admission.Webhook { return nil }, Assumed: true, Planned: g.planned}
	if g.planned == nil {
		route = g.snapshot.route(g.Policy, rule, request)
	} else {
		route.Skipped = g.skips(request)
	}
	route.Exemptions = g.exemptions
	return g.gates.Reaches(g.Policy, rule, route, request)
}

func (g Gate) skips(request reach.Request) bool {
	s := g.snapshot
	var tag string
	if controller := s.Install.Controller(admission.Admission); controller != nil {
		tag = controller.Version
	}
	selector, _ := s.Config.Selector(tag)
	return selector != nil && request.Home() != "" && !request.NamespaceUnread && !match.Labels(selector, request.NamespaceLabels)
}
