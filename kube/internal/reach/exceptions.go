package reach

import (
	"cmp"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/policy"
)

// Exemption is an exception that admission may apply.
type Exemption struct {
	*exception.Exception
	// Doubt says why Kyverno may not have it loaded, or is empty.
	Doubt string
}

// Covers decides whether an exception takes a request. The rule has the name that Kyverno gives it for that kind.
func Covers(e *exception.Exception, p *policy.Policy, rule string, r Request) Verdict {
	if !e.Names(p, rule) {
		return no(Exception, "")
	}
	verdict := reached
	if e.Legacy() {
		verdict = exceptionSelects(e, p, r)
	}
	if verdict.Answer == No {
		return verdict
	}
	// A kyverno.io exception whose conditions end in an error is passed over.
	conditions := judged(exceptionConditions(e, p, rule, r), Exception, "its condition", e.Legacy())
	if madeFor := e.MadeFor(); conditions.Answer == Maybe && madeFor != "" && r.Workload.Name != "" {
		// Without the object, it is enough to know which workload kytop wrote the conditions for.
		conditions = Verdict{Answer: If(madeFor == r.Workload.String()), Step: Exception}
	}
	if p.Native && e.Legacy() {
		conditions = maybe(Exception, "Kyverno builds only a part of it into the native policy")
	}
	return verdict.and(conditions)
}

// exceptionSelects evaluates the match block of a kyverno.io exception.
func exceptionSelects(e *exception.Exception, p *policy.Policy, r Request) Verdict {
	verdict := blockSelects(e.Scope.Match, r, asException)
	switch {
	case e.Empty:
		return r.byRelease(release.EmptyExceptionMatchesAll, reached, verdict)
	case r.Namespace == "" && r.Name != "":
		return r.byRelease(release.ExceptionsSkipClusterScope, no(Exception, ""), verdict)
	case !r.Release.May(release.ExceptionMissesLabels) || selectsNamespaces(p):
		return verdict
	}
	r.NamespaceLabels, r.NamespaceUnread = nil, false
	if blockSelects(e.Scope.Match, r, asException).Answer != verdict.Answer {
		return maybe(Exception, r.Release.Says(release.ExceptionMissesLabels))
	}
	return verdict
}

func selectsNamespaces(p *policy.Policy) bool {
	return slices.ContainsFunc(p.Rules, func(rule policy.Rule) bool {
		terms := slices.Concat(rule.Scope.Match.Terms(), rule.Scope.Exclude.Terms())
		return slices.ContainsFunc(terms, func(term match.Term) bool { return term.Resources.NamespaceSelector != nil })
	})
}

func exceptionConditions(e *exception.Exception, p *policy.Policy, rule string, r Request) expr.Result {
	switch {
	case e.Legacy():
		written, _ := p.Rule(p.Authored(rule, r.Kind))
		if written.Name != rule {
			written.Scope = generatedRule(written.Scope, r.Kind)
		}
		return expr.Conditions(e.Scope.Comparisons, written.Scope.Context, r.Subject, expr.Rule)
	case !p.Native:
		return expr.AllTrue(e.Scope.Conditions, nil, r.Subject, expr.CELPolicy)
	}
	// A native policy negates each condition on its own, so one is enough, and none exempts nothing.
	best := expr.Result{Truth: expr.False}
	for i := range e.Scope.Conditions {
		result := expr.AllTrue(e.Scope.Conditions[i:i+1], nil, r.Subject, expr.APIServer)
		if result.Truth == expr.True {
			return result
		}
		if result.Truth > best.Truth {
			best = result
		}
	}
	return best
}

// ExemptsInPart reports whether an exception lifts only some controls, images or values of a rule.
func ExemptsInPart(e *exception.Exception, rule policy.Rule) bool {
	return e.Partial && (!e.Legacy() || rule.Scope.Check.PodSecurity)
}

// notExcepted goes through every exception, since Kyverno reads them in no fixed order.
func (j judging) notExcepted(f form) Verdict {
	verdict, failed := reached, reached
	var spoilers []*exception.Exception
	for _, e := range j.route.Exemptions {
		covers := Covers(e.Exception, j.policy, f.name, j.request)
		if spoils(e.Exception, covers) {
			spoilers = append(spoilers, e.Exception)
		}
		switch {
		case covers.Answer == No, covers.Errors && j.ignoresErrors():
		case covers.Errors:
			covers.Reason = "in exception " + e.Key() + ", " + covers.Reason
			failed = covers
		case ExemptsInPart(e.Exception, j.rule):
			verdict = verdict.and(Verdict{Answer: Yes, Step: Exception, Reason: "exception " + e.Key() + " may exempt a part of the object"})
		case covers.Answer == Maybe, e.Doubt != "":
			verdict = verdict.and(maybe(Exception, "exception "+e.Key()+" may cover it: "+cmp.Or(covers.Reason, e.Doubt)))
		default:
			verdict = verdict.and(no(Exception, "excepted by "+e.Key()+until(e.Exception, j.request.Now)))
		}
	}
	if verdict.Answer != Yes && len(spoilers) > 0 && !j.policy.Native {
		verdict = j.spoiled(verdict, spoilers[0])
	}
	switch {
	case !failed.Errors:
		return verdict
	case verdict.Answer != Yes:
		return maybe(Exception, failed.Reason+", unless Kyverno first finds another exception that covers it")
	}
	return failed
}

// spoils reports an exception for whose sake some releases drop the others.
func spoils(e *exception.Exception, covers Verdict) bool {
	if e.Legacy() {
		return covers.errorIgnored
	}
	return e.Partial && covers.Answer == Yes
}

// MayCancel reports whether the release may drop a rule's other exceptions for the sake of this one.
func MayCancel(e *exception.Exception, p *policy.Policy, rule string, r Request) bool {
	cancels := r.Release.May(release.PartialExceptionCancelsWhole) && e.Partial
	if e.Legacy() {
		cancels = r.Release.May(release.ExceptionErrorCancelsAll) || r.Release.May(release.ExceptionErrorCancelsLater)
	}
	return cancels && !p.Native && spoils(e, Covers(e, p, rule, r))
}

func (j judging) spoiled(excepted Verdict, by *exception.Exception) Verdict {
	r, dropped := j.request, Verdict{Answer: Yes, Step: Exception, Reason: "exception " + by.Key() + " cancels the others"}
	switch {
	case !by.Legacy():
		return r.byRelease(release.PartialExceptionCancelsWhole, dropped, excepted)
	case r.Release.Does(release.ExceptionErrorCancelsLater):
		return maybe(Exception, "exception "+by.Key()+" may cancel the others: "+r.Release.Says(release.ExceptionErrorCancelsLater))
	}
	return r.byRelease(release.ExceptionErrorCancelsAll, dropped, excepted)
}

func until(e *exception.Exception, now time.Time) string {
	end := cmp.Or(e.Deadline, e.ExpiresAt).UTC()
	switch {
	case end.IsZero():
		return ""
	case end.Before(now):
		return ", which is overdue and still in force"
	case end.Format(time.DateOnly) == now.UTC().Format(time.DateOnly):
		return " until " + end.Format("15:04 UTC")
	}
	return " until " + end.Format("2006-01-02 15:04 UTC")
}
