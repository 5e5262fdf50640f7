package planner

import (
	"fmt"
	"slices"

	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// keepInForce judges the undoing of linked steps by the state that it would leave, whoever has changed things since.
// It keeps the exceptions that a policy relies on, and refuses to weaken a successor that has nothing behind it.
func (i *inversion) keepInForce(now *state.Snapshot, takesBack bool) error {
	after := leftBy(now, i.Steps)
	if i.migrates() {
		for _, successor := range i.successors(now, after) {
			if err := mayStepBack(successor, after, takesBack); err != nil {
				return err
			}
		}
		i.awaitOriginal()
		i.nameLostExceptions(after)
	}

	var kept error
	for n, step := range i.Steps {
		if relying := i.reliesOn(step, now, after); relying != nil {
			kept = fmt.Errorf("%s enforces, and relies on %s", relying, step.Object)
			i.Steps[n] = met(i.done[n], "kept, as "+relying.String()+" enforces and relies on it")
		}
	}
	if lists.All(i.Steps, func(step plan.Step) bool { return step.Met }) {
		return kept
	}
	return nil
}

// migrates tells a shadow or a cutover from the other linked steps, which switch a policy beside new exceptions or orphan its objects.
func (i *inversion) migrates() bool {
	return !slices.ContainsFunc(i.done, func(done plan.Step) bool {
		return done.Verb == plan.Create && plan.Lookup(done.Manifest, originPath) == nil
	})
}

// leftBy is the policies and exceptions as some steps would leave them.
func leftBy(now *state.Snapshot, steps []plan.Step) *state.Snapshot {
	after := new(*now)
	for _, step := range lists.Without(steps, func(step plan.Step) bool { return step.Met }) {
		before := lists.Find(after.Policies, func(p *policy.Policy) bool { return p.UID == step.Object.UID })
		var created *policy.Policy
		switch {
		case api.IsException(step.Object) && step.Verb == plan.Create:
			if e, err := exception.Decode(step.Object, step.Manifest); err == nil {
				after.Exceptions = append(slices.Clone(after.Exceptions), e)
			}
		case api.IsException(step.Object) && step.Verb == plan.Delete:
			after.Exceptions = lists.Without(after.Exceptions, func(e *exception.Exception) bool { return e.UID == step.Object.UID })
		case !api.IsPolicy(step.Object):
		case step.Verb == plan.Create:
			created, _ = policy.Decode(step.Object, step.Manifest)
		case step.Verb == plan.Patch && before != nil:
			created, _ = before.After(step)
		}
		// One that cannot be read counts as absent, which refuses rather than allows.
		after.Policies = lists.Without(after.Policies, func(p *policy.Policy) bool { return p == before })
		if created != nil {
			after.Policies = append(after.Policies, created)
		}
	}
	return after
}

// successors lists the converted policies, as they are now, that the steps change directly or through an exception.
func (i *inversion) successors(now, after *state.Snapshot) []*policy.Policy {
	exceptions := slices.Concat(now.Exceptions, after.Exceptions)
	return lists.Filter(now.Policies, func(p *policy.Policy) bool {
		return p.Origin.Name != "" && slices.ContainsFunc(i.Steps, func(step plan.Step) bool {
			isTwin := func(e *exception.Exception) bool { return isAbout(step, e) && state.IsFor(e, p) }
			return !step.Met && (step.Object.UID == p.UID || slices.ContainsFunc(exceptions, isTwin))
		})
	})
}

func isAbout(step plan.Step, e *exception.Exception) bool {
	return step.Object.GroupResource() == e.GroupResource() && step.Object.Key() == e.Key()
}

// mayStepBack wants the original to stand and, if the successor stops refusing anything, to refuse in its place.
func mayStepBack(successor *policy.Policy, after *state.Snapshot, takesBack bool) error {
	original := state.OriginalOf(successor)
	old := after.Shadowed(successor)
	if old == nil || old.Deleting {
		return fmt.Errorf("%s is gone or cannot be read, so %s is the only policy in force. To go back, restore the old policy first", original, successor)
	}
	left := lists.Find(after.Policies, func(p *policy.Policy) bool { return p.UID == successor.UID })
	unweakened := left != nil && left.Blocks() && left.ChecksLike(successor)
	if !successor.Blocks() || unweakened || takesBack {
		return nil
	}
	rule, exists := old.Rule(successor.Origin.Rule)
	if !exists || !old.Blocks() || old.RuleMode(rule) == policy.Audit && len(old.Departures()) == 0 {
		return fmt.Errorf("%s enforces, and rule %s of %s does not. To stop enforcing, first run kytop policy audit %s/%s",
			successor, successor.Origin.Rule, original, successor.Kind, argumentOf(successor.Ref))
	}
	return nil
}

// awaitOriginal keeps the successors in force until Kyverno applies the old policy that a cutover had removed.
func (i *inversion) awaitOriginal() {
	back := slices.IndexFunc(i.Steps, func(step plan.Step) bool {
		return step.Verb == plan.Create && api.IsPolicy(step.Object) && step.Object.Group() == api.LegacyGroup
	})
	next := slices.IndexFunc(i.Steps[back+1:], func(step plan.Step) bool { return !step.Met })
	if back >= 0 && next >= 0 {
		i.Steps[back+1+next].Awaits = []plan.Awaited{{Policy: i.Steps[back].Object}}
		i.Say("kytop waits until Kyverno applies %s again, and only then makes its successors shadows.", i.Steps[back].Object)
	}
}

// nameLostExceptions finds those that the successors have and the restored policy lacks.
func (i *inversion) nameLostExceptions(after *state.Snapshot) {
	for _, successor := range after.Policies {
		old := after.Shadowed(successor)
		restores := func(step plan.Step) bool {
			return step.Verb == plan.Create && !step.Met && step.Object.String() == old.String()
		}
		if old == nil || !old.Blocks() || !slices.ContainsFunc(i.Steps, restores) {
			continue
		}
		for _, e := range after.Exceptions {
			if state.IsFor(e, successor) && state.OldTwin(after, e) == nil {
				i.Risk(fmt.Sprintf("%s has nothing like %s, so it refuses what that exempts: %s.", old, e.Ref, e.Covers))
			}
		}
	}
}

// reliesOn finds a policy that goes on enforcing, and that a step would take an exception from.
func (i *inversion) reliesOn(step plan.Step, now, after *state.Snapshot) *policy.Policy {
	e := lists.Find(now.Exceptions, func(e *exception.Exception) bool { return isAbout(step, e) })
	if e == nil || step.Met || step.Verb == plan.Create {
		return nil
	}
	return lists.Find(after.Policies, func(p *policy.Policy) bool {
		// The exceptions that came with a switch are for what that switch made it refuse.
		switchedBack := slices.ContainsFunc(i.Steps, func(other plan.Step) bool { return !other.Met && other.Object.UID == p.UID })
		if !p.Blocks() || switchedBack && !i.migrates() {
			return false
		}
		return state.IsFor(e, p) || e.Legacy() && slices.ContainsFunc(p.Rules, func(rule policy.Rule) bool {
			return e.Names(p, rule.Name) && (p.RuleMode(rule) != policy.Audit || len(p.Departures()) > 0)
		})
	})
}
