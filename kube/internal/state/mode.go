package state

import (
	"cmp"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/policy"
)

// ModeIn is the mode in force in a namespace, with a note where admission does not simply apply it.
func (s *Snapshot) ModeIn(p *policy.Policy, namespace string) (mode policy.Mode, note string) {
	place := s.Place(namespace)
	switch {
	case p.Mode() == policy.None:
		return policy.None, ""
	case p.ModeIn(place) == policy.None:
		return policy.None, "it applies only in " + p.Namespace
	case !p.Admission:
		return policy.Audit, p.Inert()
	}
	if unloaded := cmp.Or(p.Inert(), s.unloaded(p)); unloaded != "" {
		return policy.None, unloaded
	}
	mode = policy.None
	for _, rule := range lists.Filter(p.Rules, func(rule policy.Rule) bool { return rule.Judges() }) {
		verdict, next := s.reachesIn(p, rule, namespace), p.RuleModeIn(rule, place)
		switch {
		case verdict.Answer == reach.No:
			next, note = policy.None, cmp.Or(note, verdict.Reason)
		case verdict.Answer == reach.Maybe && verdict.Step >= reach.MatchCondition:
			next, note = policy.Uncertain, verdict.Reason
		}
		mode = joinModes(mode, next)
	}
	return mode, note
}

func joinModes(a, b policy.Mode) policy.Mode {
	switch {
	case a == policy.None:
		return b
	case b == policy.None, a == b:
		return a
	case a == policy.Uncertain, b == policy.Uncertain:
		return policy.Uncertain
	}
	return policy.Mixed
}

// Drift lists where the running Kyverno gives a policy another mode than the newest does.
func (s *Snapshot) Drift(p *policy.Policy) []string {
	return p.Drift(ReleaseOf(s, admission.Admission).Minor())
}

// InOutage says what a policy does while Kyverno is down.
func (s *Snapshot) InOutage(p *policy.Policy) string {
	switch {
	case !p.Admission:
		return "changes nothing, as it has no webhook"
	case p.Native:
		return "holds natively: the API server applies " + p.NativeName() + " without Kyverno"
	case s.Inert(p) != "" && !s.pending(p):
		return "changes nothing, as it is never called"
	case s.FailurePolicy(p) == "Ignore":
		return "fails open: requests are admitted unchecked (failurePolicy Ignore)"
	}
	return "blocks everything it matches, violating or not (failurePolicy Fail)"
}
