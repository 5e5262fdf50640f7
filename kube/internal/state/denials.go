package state

import (
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
)

// sameRequest is how far apart the Events of one request can be.
const sameRequest = 2 * time.Second

// LookUp finds the object that an Event is about, or nil. It reports false while the answer is on its way.
type LookUp func(*report.Denial) (object *plan.Meta, answered bool)

// RealDenials keeps each refusal once, under the policy that refused. Kyverno writes an Event for each webhook
// call, and calls a failure blocked whenever any policy in that call has Deny. The Events come newest first.
func RealDenials(s *Snapshot, events []*report.Denial, find LookUp) []*report.Denial {
	policies := map[string]*policy.Policy{}
	for _, p := range s.Policies {
		policies[p.String()] = p
	}
	var kept []*report.Denial
	refused := map[plan.Ref][]time.Time{}
	for _, event := range withoutEchoes(events) {
		answer, doubt := s.refusedBy(policies[event.Policy.String()], event, find)
		switch answer {
		case reach.Yes:
			refused[event.Object] = append(refused[event.Object], event.At)
			kept = append(kept, event)
		case reach.Maybe:
			doubted := *event
			doubted.Doubt = doubt
			kept = append(kept, &doubted)
		case reach.No:
		}
	}
	// A request that one policy surely refused needs no other to explain it.
	kept = slices.DeleteFunc(kept, func(denial *report.Denial) bool {
		return denial.Doubt != "" &&
			slices.ContainsFunc(refused[denial.Object], func(at time.Time) bool { return at.Sub(denial.At).Abs() < sameRequest })
	})
	for i, denial := range kept {
		// The old kinds call nothing blocked that was admitted, so there the doubt was only about the rule.
		if denial.Doubt != "" && ofOldKind(denial) {
			kept[i].Doubt = ""
		}
	}
	return kept
}

// withoutEchoes drops kytop's own probes, and the second Event of a request that went through two webhooks.
func withoutEchoes(events []*report.Denial) []*report.Denial {
	type key struct {
		object       plan.Ref
		policy, rule string
	}
	last := map[key]time.Time{}
	var distinct []*report.Denial
	for _, event := range events {
		id := key{object: event.Object, policy: event.Policy.String(), rule: event.Rule}
		newer, seen := last[id]
		if event.Object.Name != probeName && (!seen || newer.Sub(event.At) >= sameRequest) {
			last[id], distinct = event.At, append(distinct, event)
		}
	}
	return distinct
}

// refusedBy decides whether the policy of an Event refused the request. The policy is nil if it is gone or cannot be read.
func (s *Snapshot) refusedBy(p *policy.Policy, event *report.Denial, find LookUp) (answer reach.Answer, doubt string) {
	const changed = "the policy has changed since, and Kyverno calls an audited request blocked when another policy on its webhook has Deny"
	legacy := ofOldKind(event)
	mutation, running := strings.HasSuffix(event.Policy.Kind, "MutatingPolicy"), ReleaseOf(s, admission.Admission)
	switch {
	case mutation && running.Does(release.AdmitsMutationErrors):
		return reach.No, ""
	case mutation && running.Unsure(release.AdmitsMutationErrors):
		return reach.Maybe, running.Says(release.AdmitsMutationErrors)
	case p == nil && legacy:
		return reach.Yes, ""
	case p == nil, event.At.Before(p.Created) && !legacy:
		return reach.Maybe, "the policy is gone or cannot be read, so its mode at that time is unknown"
	case legacy:
		if rule, found := p.Rule(p.Authored(event.Rule, event.Object.Kind)); found && !event.Errored &&
			p.RuleModeIn(rule, s.Place(event.Object.Namespace)) == policy.Audit {
			return reach.Maybe, "the rule only audits"
		}
		return reach.Yes, ""
	case p.Mode() == policy.None:
		return reach.If(p.FailurePolicy == "Fail" && !Gates(s).ForcesIgnore), ""
	}
	denies := p.Mode() == policy.Enforce
	// Managed fields have whole seconds.
	writtenSince := p.Writes.Spec.Add(time.Second).After(event.At)
	if p.Generation < 2 || denies && !writtenSince {
		return reach.If(denies), ""
	}
	object, answered := find(event)
	same := object != nil && (event.Object.UID == "" || event.Object.UID == object.UID)
	switch {
	case !answered:
		return reach.No, ""
	case same && object.Created.Sub(event.At).Abs() < 2*sameRequest:
		return reach.No, ""
	// Only dropping Deny leaves no trace in the managed fields. An update is then taken for audited.
	case same && !writtenSince:
		return reach.No, ""
	case !s.otherDenies(p):
		return reach.Yes, ""
	}
	return reach.Maybe, changed
}

// otherDenies reports whether another policy of the same kind has Deny, which is what makes Kyverno call an audited request blocked.
func (s *Snapshot) otherDenies(p *policy.Policy) bool {
	return slices.ContainsFunc(s.Policies, func(other *policy.Policy) bool {
		return other != p && other.Kind == p.Kind && !other.Native && other.Mode() == policy.Enforce
	})
}

func ofOldKind(event *report.Denial) bool {
	return event.Policy.Kind == "ClusterPolicy" || event.Policy.Kind == "Policy"
}
