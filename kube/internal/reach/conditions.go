package reach

import (
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

// judged turns how a condition came out into a verdict. An error stops the request only where failures are not ignored.
func judged(result expr.Result, step Step, what string, ignoresErrors bool) Verdict {
	if result.Truth == expr.True {
		return reached
	}
	condition := what + " " + result.Condition
	switch {
	case result.Truth == expr.False:
		return no(step, condition+" is false")
	case result.Truth == expr.Unknown:
		return maybe(step, condition+" needs "+result.Cause)
	case ignoresErrors:
		reason := condition + " ends in an error, which failurePolicy Ignore passes over: " + result.Cause
		return Verdict{Answer: No, Step: step, Reason: reason, errorIgnored: true}
	}
	return Verdict{Answer: Yes, Step: step, Reason: condition + " ends in an error: " + result.Cause, Errors: true}
}

func matchConditions(conditions []match.Expression, r Request, dialect expr.Dialect, ignoresErrors bool) Verdict {
	return judged(expr.AllTrue(conditions, nil, r.Subject, dialect), MatchCondition, "the match condition", ignoresErrors)
}

func preconditions(scope match.Scope, r Request, ignoresErrors bool) Verdict {
	return judged(expr.Preconditions(scope.Comparisons, scope.Context, r.Subject), Precondition, "the precondition", ignoresErrors)
}

func celPreconditions(scope match.Scope, r Request, ignoresErrors bool) Verdict {
	result := expr.AllTrue(scope.CELPreconditions, nil, r.Subject, expr.APIServer)
	if result.Truth == expr.Fails {
		// These may read the rule's variables, which are not defined here.
		return maybe(Precondition, "the precondition "+result.Condition+" may end in an error: "+result.Cause)
	}
	return judged(result, Precondition, "the precondition", ignoresErrors)
}

var passesOverDelete = no(PolicyScope, "a rule of this sort does not judge a DELETE")

// checked covers the kyverno.io rules that match a request and then have nothing to look at.
func checked(p *policy.Policy, rule policy.Rule, r Request) Verdict {
	switch _, mutating := p.Route(rule); {
	case r.Operation != match.Delete:
		return imagesSelected(rule.Scope.Check.Images, r)
	case rule.Scope.Check.PodSecurity:
		return r.byRelease(release.PodSecurityJudgesDelete, reached, passesOverDelete)
	case rule.Scope.Check.InCEL:
		return r.byRelease(release.CELRuleSkipsDelete, passesOverDelete, reached)
	case mutating, rule.Scope.Check.IgnoresDelete:
		return passesOverDelete
	case !rule.Judges():
		return maybe(PolicyScope, "what a DELETE triggers depends on what the rule has done before")
	}
	return reached
}

func imagesSelected(entries []match.Images, r Request) Verdict {
	if len(entries) == 0 {
		return reached
	}
	references, needs := r.ImageReferences()
	if needs != "" {
		return maybe(PolicyScope, "its imageReferences need "+needs)
	}
	var patterns []string
	for _, entry := range entries {
		if match.Stalls(entry.ImageReferences, references...) || match.Stalls(entry.SkipImageReferences, references...) {
			return stalls
		}
		for _, reference := range references {
			if match.AnyName(entry.ImageReferences, reference) && !match.AnyName(entry.SkipImageReferences, reference) {
				return reached
			}
		}
		patterns = append(patterns, entry.ImageReferences...)
	}
	return no(PolicyScope, "none of its images is one that the rule verifies: "+words.List(patterns, mostNamed))
}
