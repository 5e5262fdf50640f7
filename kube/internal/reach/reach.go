// Package reach is the one matcher. It decides whether a rule reaches a request: yes, no or maybe, with the step that decided.
// It goes by the live webhooks, since flags, the ConfigMap's selector and a policy's spec are only what was intended.
package reach

import (
	"sync"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/policy"
)

// Admission is what stands between a request and a policy.
type Admission struct {
	Webhooks []admission.Webhook
	Config   *admission.Config
	// ForcesIgnore means that Kyverno runs with --forceFailurePolicyIgnore.
	ForcesIgnore bool
}

// Route is how requests get to one rule.
type Route struct {
	// Carriers finds the rule's webhooks. It is called only for a request that the rule's own terms select.
	Carriers func() []admission.Webhook
	// Assumed means that a missing webhook is taken to be on its way. It will then leave the namespace out if Skipped is set.
	Assumed, Skipped bool
	Exemptions       []Exemption
	// Planned, if set, has the object selector and the match conditions that such a webhook will have.
	Planned *admission.Webhook
	// Rivals, if set, finds the policies whose selectors Kyverno may put on the rule's webhook.
	Rivals func() []*policy.Policy
}

// judging is one question to the matcher.
type judging struct {
	Admission
	policy  *policy.Policy
	rule    policy.Rule
	route   Route
	request Request
	// ownOnly leaves out every gate that the policy does not itself have.
	ownOnly bool
}

// Reaches decides whether admission applies a rule, or its autogen form, to a request.
func (a Admission) Reaches(p *policy.Policy, rule policy.Rule, route Route, request Request) Verdict {
	request.Registry = a.Config.Registry()
	return judging{Admission: a, policy: p, rule: rule, route: route, request: request}.verdict()
}

func (j judging) verdict() Verdict {
	verdict := j.anyForm()
	if verdict.Answer == No || !j.rule.Scope.Check.UnlessEarlier {
		return verdict
	}
	return verdict.and(j.first())
}

func (j judging) anyForm() Verdict {
	forms := formsOf(j.policy, j.rule, j.request)
	verdict := j.through(forms[0])
	for _, other := range forms[1:] {
		verdict = verdict.or(j.through(other))
	}
	return verdict
}

// through takes the policy's own terms first, as they give the most telling reason, and then the gates in Kyverno's order.
func (j judging) through(f form) Verdict {
	if j.ownOnly {
		return j.ownGates(f)
	}
	r := j.request
	own := func() Verdict { return ownTerms(j.policy, f, r) }
	exceptions := func() Verdict { return j.notExcepted(f) }
	user := func() Verdict { return j.userJudged(r) }
	filters := func() Verdict { return j.unfiltered(r) }
	conditions := func(dialect expr.Dialect, ignoresErrors bool) func() Verdict {
		return sync.OnceValue(func() Verdict { return matchConditions(f.Conditions, r, dialect, ignoresErrors) })
	}
	inCEL := func() Verdict { return celPreconditions(f.Scope, r, j.ignoresErrors()) }
	switch {
	// The API server applies a native policy itself, everywhere.
	case j.policy.Native:
		return inOrder(own, exceptions, conditions(expr.APIServer, false), inCEL)
	case j.policy.Legacy():
		inJMESPath := func() Verdict { return j.preconditionsInTurn(f) }
		check := func() Verdict { return checked(j.policy, j.rule, r) }
		return inOrder(own, j.sent, user, filters, conditions(expr.APIServer, true), inJMESPath, exceptions, inCEL, check)
	}
	ownConditions := conditions(expr.CELPolicy, j.ignoresErrors())
	verdict := inOrder(own, j.sent, user, filters, exceptions, ownConditions)
	// The webhook has a copy of each condition under another name, and the author knows only their own.
	if verdict.Step == MatchCondition && ownConditions().Answer == verdict.Answer && ownConditions().Errors == verdict.Errors {
		return ownConditions()
	}
	return verdict
}

func (j judging) ignoresErrors() bool {
	forced := j.ForcesIgnore && (j.policy.Legacy() || !j.request.Release.Does(release.ForcedIgnoreSparesCEL))
	return !j.policy.Native && (forced || j.policy.FailurePolicy == "Ignore")
}

// first is for applyRules: One. Kyverno runs the rules of each job and mode apart.
func (j judging) first() Verdict {
	place := policy.Namespace{Name: j.request.Namespace, Labels: j.request.NamespaceLabels}
	mode, verdict := j.policy.RuleModeIn(j.rule, place), reached
	before := true
	for _, other := range j.policy.Rules {
		before = before && other.Name != j.rule.Name
		// Autogen's rules come after all the written ones, which can turn the order round.
		sameForm := len(formsOf(j.policy, other, j.request)) == len(formsOf(j.policy, j.rule, j.request))
		if other.Name == j.rule.Name || other.Job != j.rule.Job || !before && sameForm {
			continue
		}
		earlier := j
		earlier.rule = other
		ran := earlier.anyForm()
		sure := ran == reached && sameForm && other.Scope.Check.Decisive && j.request.Operation == match.Create
		switch {
		case ran.Answer == No:
		case sure && j.policy.RuleModeIn(other, place) == mode:
			return no(EarlierRule, "the policy has applyRules: One, and rule "+other.Name+" applies first")
		default:
			verdict = maybe(EarlierRule, "the policy has applyRules: One, and rule "+other.Name+" may apply first")
		}
	}
	return verdict
}

// Selects looks at the policy's own match and exclude, or its constraints, alone.
func Selects(p *policy.Policy, rule policy.Rule, r Request) Verdict {
	verdict := Verdict{Answer: No, Step: PolicyScope, OtherKind: true}
	for _, f := range formsOf(p, rule, r) {
		verdict = ownTerms(p, f, r).or(verdict)
	}
	return verdict
}

// SelectsInScan is Selects for a policy of the new kinds, together with its match conditions. A scan has no other gate.
func SelectsInScan(p *policy.Policy, r Request) Verdict {
	rule := p.Rules[0]
	conditions := func() Verdict { return matchConditions(formsOf(p, rule, r)[0].Conditions, r, expr.CELPolicy, true) }
	return inOrder(func() Verdict { return Selects(p, rule, r) }, conditions)
}

func ownTerms(p *policy.Policy, f form, r Request) Verdict {
	var verdict Verdict
	if f.Constraints == nil {
		verdict = matchesAndIsNotExcluded(f.Scope, r, asRule)
	} else {
		verdict = constrained(f.Constraints, r)
	}
	switch {
	case verdict.Answer == No:
	case f.generated && f.Constraints != nil && f.Constraints.NamespaceSelector.Size() > 0:
		verdict = r.byRelease(release.SelectorStopsAutogen, no(PolicyScope, "it is for Pods only"), verdict)
	case f.generated && r.Group() != controllerGroups[r.Kind]:
		verdict = r.byRelease(release.AutogenIgnoresGroups, verdict, otherKind([]string{"Pod"}, r))
	// Autogen's rules go through JSON, which drops an empty list.
	case !f.generated && f.Exclude.HasEmptyLists():
		verdict = r.byRelease(release.EmptyListExcludes, no(PolicyScope, "its exclude takes every object"), verdict)
	}
	if p.Namespace != "" && p.Namespace != r.Namespace && !verdict.OtherKind {
		return no(PolicyScope, "it applies only in "+p.Namespace)
	}
	return verdict
}
