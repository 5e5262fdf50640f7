package state

import (
	"slices"
	"time"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/background"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/podspec"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

// Freeze is a rule that writes to what cannot change in a Pod, and also runs on UPDATE.
type Freeze struct {
	Policy *policy.Policy
	Rule   policy.Rule
}

// Fields names what it writes.
func (f Freeze) Fields() string {
	var fields []string
	for _, write := range f.Rule.Uses.Immutable {
		if !slices.Contains(fields, write.Field()) {
			fields = append(fields, write.Field())
		}
	}
	return words.List(fields, 2)
}

// Repeats reports whether it changes even the Pods that it has mutated already. A condition is there to prevent that.
func (f Freeze) Repeats() bool {
	return !f.Rule.Scope.Conditional() && slices.ContainsFunc(f.Rule.Uses.Immutable, podspec.Write.Repeats)
}

// Key names the rule as it is now.
func (f Freeze) Key() background.RuleKey {
	return background.RuleKey{PolicyUID: f.Policy.UID, Generation: f.Policy.Generation, Rule: f.Rule.Name}
}

// Freezes lists those of a policy.
func Freezes(s *Snapshot, p *policy.Policy) (freezes []Freeze) {
	for _, rule := range p.Rules {
		freeze := Freeze{Policy: p, Rule: rule}
		if len(rule.Uses.Immutable) == 0 || !Known(s, Webhooks) || s.Inert(p) != "" {
			continue
		}
		if slices.ContainsFunc(s.NamespaceNames(), func(namespace string) bool { return FreezesIn(s, freeze, namespace) }) {
			freezes = append(freezes, freeze)
		}
	}
	return freezes
}

// FreezesIn reports whether the rule runs on the UPDATE of some Pod in a namespace. An open condition that may be there to prevent that counts as no.
func FreezesIn(s *Snapshot, f Freeze, namespace string) bool {
	verdict := s.reaches(f.Policy, f.Rule, s.request(api.Pods.In(namespace, "")).With(match.Update))
	byCondition := verdict.Step == reach.Precondition || verdict.Step == reach.MatchCondition
	return verdict.Answer != reach.No && (!byCondition || !f.Rule.Uses.TellsOperations)
}

// FrozenPods is the Pods that a freeze holds.
type FrozenPods struct {
	// Stuck Pods are being deleted and cannot lose a finalizer. Sure ones are the others that cannot be updated.
	Stuck, Sure []plan.Ref
	// Maybe are older than the rule, and an expression decides whether it changes them.
	Maybe []plan.Ref
	// Unread says why there may be more, or is empty.
	Unread string
}

// FrozenBy judges the Pods that were read for a freeze.
func FrozenBy(s *Snapshot, f Freeze, now time.Time) FrozenPods {
	census := s.basis.Work.Pods
	frozen := FrozenPods{Unread: census.Unread}
	if !slices.Contains(census.Rules, f.Key()) && census.Unread == "" {
		frozen.Unread = "the Pods have not been read"
	}
	exemptions := s.exemptions(f.Policy, now)
	for _, pod := range census.Pods {
		change := pod.Changes[f.Key()]
		if change == podspec.Unchanged {
			continue
		}
		request := RequestAbout(s, pod.Ref, now).WithObject(pod.Metadata, pod.Document).With(match.Update)
		route := s.route(f.Policy, f.Rule, request)
		route.Exemptions = exemptions
		switch verdict := Gates(s).Reaches(f.Policy, f.Rule, route, request); {
		case verdict.Answer == reach.No, verdict.Errors:
		case verdict.Answer == reach.Maybe, change == podspec.MayChange:
			frozen.Maybe = append(frozen.Maybe, pod.Ref)
		case pod.Waits():
			frozen.Stuck = append(frozen.Stuck, pod.Ref)
		default:
			frozen.Sure = append(frozen.Sure, pod.Ref)
		}
	}
	return frozen
}
