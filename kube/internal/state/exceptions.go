package state

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

// ExceptionHome is the type and namespace in which Kyverno would honour an exception to a policy.
func (s *Snapshot) ExceptionHome(p *policy.Policy, workload plan.Ref) (plan.Ref, error) {
	resource, served := s.basis.Catalog.Find(p.Group(), "policyexceptions")
	controller := s.Install.Controller(admission.Admission)
	switch problems := s.Problems(Controllers, ""); {
	case !served:
		return plan.Ref{}, fmt.Errorf("the cluster does not serve policyexceptions.%s", p.Group())
	case controller == nil && len(problems) > 0:
		return plan.Ref{}, errors.New("Kyverno's flags cannot be read, so it is unknown where it honours exceptions: " + problems[0].Reason)
	case controller == nil:
		return plan.Ref{}, errors.New("no admission controller is installed, so an exception would do nothing")
	}
	namespace := controller.Flag("exceptionNamespace", "")
	if namespace == "" || namespace == "*" {
		namespace = cmp.Or(workload.Namespace, controller.Namespace)
	}
	// A native policy has its exceptions built in, whatever the flags.
	if reason := exception.Ignored(p.Legacy(), namespace, controller); reason != "" && !p.Native {
		return plan.Ref{},
			fmt.Errorf("%s. In Kyverno's Helm values set features.policyExceptions.enabled=true and features.policyExceptions.namespace"+
				" to one namespace or to \"*\" (the flags --enablePolicyException and --exceptionNamespace)", reason)
	}
	return resource.In(namespace, ""), nil
}

// Effect is whether an exception does anything.
type Effect struct {
	// Effective is "yes", "no" or "unknown".
	Effective, Reason string
}

// Effect judges an exception by the admission controller's flags and the policies that exist.
func (s *Snapshot) Effect(e *exception.Exception, now time.Time) Effect {
	controller := s.Install.Controller(admission.Admission)
	named := false
	var exempted []*policy.Policy
	for _, p := range s.Policies {
		names, exempts := e.Exempts(p)
		named = named || names
		if exempts {
			exempted = append(exempted, p)
		}
	}
	native := slices.ContainsFunc(exempted, func(p *policy.Policy) bool { return p.Native })
	ignored := exception.Ignored(e.Legacy(), e.Namespace, controller)
	running := ReleaseOf(s, admission.Admission)
	switch {
	case e.Empty && !running.May(release.EmptyExceptionMatchesAll):
		return Effect{Effective: No, Reason: "its match block selects nothing"}
	case !Known(s, Controllers), !named && !s.Live(Policies):
		return Effect{Effective: Unknown, Reason: "Kyverno's flags or its policies cannot be read"}
	case controller == nil:
		return Effect{Effective: No, Reason: "no admission controller is installed"}
	case ignored != "" && !native && s.mayApplyAnywhere(e):
		return Effect{Effective: Unknown, Reason: ignored + ", but " + running.Says(release.CELExceptionsAnywhere)}
	case ignored != "" && !native:
		return Effect{Effective: No, Reason: ignored}
	case !named:
		return Effect{Effective: No, Reason: "there is no policy " + strings.Join(e.Policies(), ", ")}
	case len(exempted) == 0:
		return Effect{Effective: No, Reason: "it names none of the policy's rules"}
	}
	switch {
	case e.Empty && running.Does(release.EmptyExceptionMatchesAll):
		return Effect{Effective: Yes, Reason: running.Says(release.EmptyExceptionMatchesAll)}
	case e.Empty:
		return Effect{Effective: Unknown, Reason: running.Says(release.EmptyExceptionMatchesAll)}
	}
	for _, p := range exempted {
		if doubt := unnoticed(e, p, now); doubt != "" {
			return Effect{Effective: Unknown, Reason: doubt}
		}
	}
	return s.effectOn(exempted, e, now)
}

// mayApplyAnywhere is for an exception that the flags leave out. Without a tag to tell the release, that may not matter.
func (s *Snapshot) mayApplyAnywhere(e *exception.Exception) bool {
	return !e.Legacy() && s.Install.Controller(admission.Admission).ExceptionsOn() &&
		ReleaseOf(s, admission.Admission).May(release.CELExceptionsAnywhere)
}

// ScansMiss says why scans do not read an exception in one namespace for an object in another, or is empty.
func ScansMiss(s *Snapshot, e plan.Ref, namespace string) string {
	running := ReleaseOf(s, admission.Reports)
	if e.Group() != api.CELGroup || namespace == "" || namespace == e.Namespace || !running.May(release.ScansMissExceptions) {
		return ""
	}
	return running.Says(release.ScansMissExceptions)
}

// unnoticed says why Kyverno may not know that an exception has begun or ended, or is empty. A restart of it ends either doubt.
func unnoticed(e *exception.Exception, p *policy.Policy, now time.Time) string {
	switch {
	case !e.ExpiresAt.IsZero() && now.After(e.ExpiresAt):
		return "expiresAt has passed, but Kyverno notices only when it reloads the policy"
	case NeedsTouch(p) && p.Writes.Any.Before(e.Created):
		return "Kyverno applies it only once it reloads the namespaced policy, which has not been written since"
	}
	return ""
}

// NeedsTouch reports whether Kyverno misses it when an exception to the policy comes or goes.
func NeedsTouch(p *policy.Policy) bool { return !p.Legacy() && p.Namespace != "" }

func (s *Snapshot) effectOn(exempted []*policy.Policy, e *exception.Exception, now time.Time) Effect {
	useful := slices.IndexFunc(exempted, func(p *policy.Policy) bool { return !e.Fit(p).Useless })
	fit, reason := e.Fit(exempted[max(useful, 0)]), s.ending(e, now)
	switch {
	case fit.Useless && fit.Needed != "":
		return Effect{
			Effective: No,
			Reason:    "its kinds are judged by the rule " + fit.Needed + ", which it does not name and Kyverno never implies",
		}
	case fit.Useless:
		return Effect{Effective: No, Reason: "the rules that it names judge none of its kinds"}
	case fit.OnlyPods:
		reason = "it covers Pods only, so creating their Deployment or other controller would still be refused; " + reason
	case fit.OnlyControllers:
		reason = "it covers no Pods, so those would still be refused; " + reason
	}
	if running := ReleaseOf(s, admission.Reports); !e.Legacy() && running.Does(release.ScansMissExceptions) {
		reason += "; reports show it only for objects in " + e.Namespace
	}
	if slices.ContainsFunc(exempted, NeedsTouch) && e.Valid {
		reason += "; the namespaced policy must then be touched"
	}
	return Effect{Effective: Yes, Reason: reason}
}

// exceptionsInForce lists the exceptions to a policy that admission may apply.
func (s *Snapshot) exceptionsInForce(p *policy.Policy, now time.Time) []*exception.Exception {
	controller := s.Install.Controller(admission.Admission)
	return lists.Without(s.Exceptions, func(e *exception.Exception) bool {
		_, exempts := e.Exempts(p)
		ignored := !p.Native && exception.Ignored(e.Legacy(), e.Namespace, controller) != ""
		// The switch itself reloads the policy, and Kyverno then drops an exception that has lapsed.
		lapsed := !e.ExpiresAt.IsZero() && now.After(e.ExpiresAt)
		return !exempts || ignored || lapsed
	})
}

func (s *Snapshot) ending(e *exception.Exception, now time.Time) string {
	fate := s.CleanupFate(e.Ref)
	if fate.WillDelete == Yes {
		fate = DeleteFate(s, e.Object, s.basis.Documents[e.UID], now)
	}
	again := fmt.Sprintf("policy %s applies again in ", words.List(e.Policies(), 2))
	switch {
	case !e.Valid && !e.ExpiresAt.IsZero():
		return again + words.Span(e.ExpiresAt.Sub(now)) + " at the earliest: expiresAt has no timer"
	case !e.Valid:
		return "it never expires"
	case now.After(e.Deadline):
		return words.Join(": ", words.Span(now.Sub(e.Deadline))+" overdue and still in force", fate.Reason)
	}
	again += words.Span(e.Deadline.Sub(now).Round(time.Minute))
	if fate.WillDelete != Yes {
		again += ", but only if someone deletes it: " + fate.Reason
	}
	return again
}
