package state

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
)

// Shadowed finds the old policy that a converted one still stands beside, or nil.
func (s *Snapshot) Shadowed(p *policy.Policy) *policy.Policy {
	if p.Origin.Name == "" {
		return nil
	}
	return lists.Find(s.Policies, p.Succeeds)
}

// Readiness says how many admission policies are of the kinds that Kyverno 1.20 does not freeze.
// It is empty if all are, or if they cannot all be read. A shadow is not counted, as its original is.
func (s *Snapshot) Readiness() string {
	counted := lists.Filter(s.Policies, func(p *policy.Policy) bool { return s.Shadowed(p) == nil })
	ready := lists.Without(counted, (*policy.Policy).Legacy)
	if len(ready) == len(counted) || !s.Live(Policies) {
		return ""
	}
	return fmt.Sprintf("%d of %d ready for 1.20", len(ready), len(counted))
}

// FindOldPolicy is FindPolicy among the ClusterPolicies and Policies, whose successors may have their names.
func (s *Snapshot) FindOldPolicy(typed, namespace string) (*policy.Policy, error) {
	onlyOld := *s
	onlyOld.Policies = lists.Filter(s.Policies, (*policy.Policy).Legacy)
	old, err := onlyOld.FindPolicy(typed, namespace)
	if err == nil {
		return old, nil
	}
	p, otherErr := s.FindPolicy(typed, namespace)
	switch {
	case otherErr != nil:
		return nil, err
	case s.Shadowed(p) != nil:
		return s.Shadowed(p), nil
	}
	return nil, fmt.Errorf("%s is of a new kind already, and no ClusterPolicy or Policy stands beside it", p)
}

// NotInForce says why admission cannot yet be relied on to apply a policy as it is awaited, or is empty.
func NotInForce(s *Snapshot, awaited plan.Awaited, now time.Time) string {
	if problems := s.Problems(Verdict, ""); len(problems) > 0 {
		return problems[0].String()
	}
	p := lists.Find(s.Policies, func(p *policy.Policy) bool { return p.String() == awaited.Policy.String() })
	switch {
	case p == nil || p.Deleting:
		return "it does not exist"
	case awaited.Mode != "" && !strings.EqualFold(string(p.Mode()), awaited.Mode):
		return "it is in " + string(p.Mode())
	case Dormant(p):
		return "it is still a shadow"
	case !p.Admission || p.Native:
		return ""
	// A policy of a new kind is applied even while it lacks the rights for scans, and is then not ready.
	case p.Ready == "" || p.Legacy() && p.Ready != "True":
		return "Kyverno has not marked it as ready"
	case s.Bypassed(p, now) != "":
		return s.Bypassed(p, now)
	// A GeneratingPolicy has no failure policy, and its webhook always has Ignore.
	case !p.Legacy() && p.Rules[0].Job == policy.Generates:
	case s.FailurePolicy(p) != p.FailurePolicy && !Gates(s).ForcesIgnore:
		return "its webhook still has failurePolicy " + s.FailurePolicy(p)
	}
	takesNothing := func(hook admission.Webhook) bool { return slices.ContainsFunc(hook.MatchConditions, isShadowCondition) }
	if !p.Legacy() && slices.ContainsFunc(Gates(s).Carriers(p, p.Rules[0]), takesNothing) {
		return "its webhook is still that of a shadow"
	}
	missing := func(rule policy.Rule) bool { return len(s.unintercepted(rule, s.carriers(p, rule))) > 0 }
	if slices.ContainsFunc(p.Rules, missing) {
		return "its webhook does not intercept all its kinds"
	}
	return ""
}

// PolicyEditsBlocked says why Kyverno's own webhook lets nobody edit a policy now, or is empty.
func PolicyEditsBlocked(s *Snapshot, object plan.Ref, now time.Time) string {
	hook, blocked := s.blockedBy(match.Update, object, now)
	if !blocked {
		return ""
	}
	return fmt.Sprintf("Kyverno is down, and its own webhook %s refuses every policy edit until it is back: %s", hook.Name, hook.Broken(now))
}

// Shadows are the policies whose results repeat those of an original that still stands.
func Shadows(s *Snapshot) map[report.PolicyKey]bool {
	shadows := map[report.PolicyKey]bool{}
	for _, p := range s.Policies {
		if s.Shadowed(p) != nil {
			shadows[report.PolicyKey{Source: p.Source(), Policy: p.Key()}] = true
		}
	}
	return shadows
}

// Judges reports whether some rule of a policy may be applied to a request, were there no exceptions.
func Judges(s *Snapshot, p *policy.Policy, request reach.Request) bool {
	rules := p.Rules
	if request.Operation == match.Delete {
		rules = nil
		for _, guard := range reach.GuardsOf(p, request.Release) {
			rules = append(rules, guard.Rule)
		}
	}
	return slices.ContainsFunc(rules, func(rule policy.Rule) bool { return s.reaches(p, rule, request).Answer != reach.No })
}
