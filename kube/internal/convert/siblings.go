package convert

import (
	"reflect"
	"slices"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/policy"
)

// mindSiblings is for the ways in which a policy's other rules bear on one. Each new policy stands by itself.
func (r *ruleConversion) mindSiblings(own []target) {
	for i, sibling := range r.old.Rules {
		if i == r.index {
			continue
		}
		theirs, mutates := r.targetsOf(sibling), r.reduced.Job == policy.Mutates
		// Autogen's rules come after all the written ones.
		runsFirst := i < r.index || hasControllers(r.reduced) && !hasControllers(sibling)
		runsAlike := sibling.Judges() && !mutates || mutates && sibling.Job == policy.Mutates
		if runsAlike && runsFirst && somePair(own, theirs, target.overlaps) {
			r.afterEarlierRule = true
			if r.old.Spec.ApplyRules == "One" {
				r.unsupported(dependsOnEarlier)
			}
		}
		if somePair(own, theirs, target.spreadsTo) && !somePair(own, own, target.spreadsTo) {
			r.differs("Because of the rule %s, Kyverno also applies this one to requests for other parts of the kind than it names. "+
				"The new policy keeps to those that it names.", sibling.Name)
		}
		if !mutates && r.mayGainAutogen() && somePair(withControllers(nil, podControllers), theirs, target.overlaps) {
			r.differs("Another rule turns autogen off. But Kyverno runs the rules of each mode apart, and may then apply this one to the "+
				"controllers that the rule %s names. The new policy is for Pods only.", sibling.Name)
		}
	}
}

func (r *ruleConversion) targetsOf(sibling policy.Rule) []target {
	return withControllers(r.scratch().resolve(kindsRead(sibling.Scope.Match), r.cluster.Kinds), sibling.Scope.Controllers)
}

const dependsOnEarlier = "applyRules: One, by which this rule depends on those before it"

var podControllers = []string{"DaemonSet", "Deployment", "Job", "StatefulSet", "ReplicaSet", "ReplicationController", "CronJob"}

func somePair(ones, others []target, holds func(one, other target) bool) bool {
	return slices.ContainsFunc(ones, func(one target) bool {
		return slices.ContainsFunc(others, func(other target) bool { return holds(one, other) })
	})
}

func (t target) sharesKind(other target) bool {
	return t.Name == other.Name || t.Name == everything || other.Name == everything
}

// overlaps reports whether some request may be for both targets.
func (t target) overlaps(other target) bool {
	return t.sharesKind(other) && (t.subresource == other.subresource || t.subresource == everything || other.subresource == everything ||
		t.isEphemeral() || other.isEphemeral())
}

// spreadsTo holds where match.CheckKind takes more than the policy cache would send it: Pod/* takes a Pod, and Pod/exec kubectl debug.
func (t target) spreadsTo(other target) bool {
	if t.subresource == everything {
		return t.Name != everything && t.sharesKind(other) && other.subresource == ""
	}
	isOtherPart := match.Name(t.Name, "Pod") && t.subresource != "" && t.subresource != ephemeralContainers
	return isOtherPart && match.Name(other.Name, "Pod") && slices.Contains([]string{"", ephemeralContainers, everything}, other.subresource)
}

// mayGainAutogen holds for a rule that would have autogen by itself, in a policy whose rules do not all run together.
func (r *ruleConversion) mayGainAutogen() bool {
	apart := func(other oldRule) bool {
		return other.Validate.FailureAction != r.rule.Validate.FailureAction ||
			!reflect.DeepEqual(other.Validate.FailureActionOverrides, r.rule.Validate.FailureActionOverrides)
	}
	otherJob := func(other policy.Rule) bool { return other.Job != policy.Validates }
	if hasControllers(r.reduced) || !slices.ContainsFunc(r.old.Spec.Rules, apart) && !slices.ContainsFunc(r.old.Rules, otherJob) {
		return false
	}
	return r.old.hasAutogenAlone(r.index)
}
