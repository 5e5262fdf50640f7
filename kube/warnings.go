package kube

import (
	"fmt"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/words"
)

const noticeLasts = 10 * time.Minute

// recentFailure is the latest failed call to a Kyverno webhook, if there was one in the last ten minutes.
func (s *Snapshot) recentFailure(now time.Time) *admission.Failure {
	if len(s.Failures) == 0 || now.Sub(s.Failures[0].At) > noticeLasts {
		return nil
	}
	return s.Failures[0]
}

// Unreachable is a recent failed call that the endpoints do not explain, or nil.
func (s *Snapshot) Unreachable(now time.Time) *admission.Failure {
	if len(s.Blocking(now)) > 0 || len(s.Webhooks) == 0 {
		return nil
	}
	return s.recentFailure(now)
}

// Warnings lists what is wrong with Kyverno without changing the verdict.
func (s *Snapshot) Warnings(now time.Time) []string {
	var warnings []string
	if _, stale := s.StaleFor(Controllers | Pods); stale {
		return nil
	}
	for _, notice := range slices.Backward(s.Notices) {
		if now.Sub(notice.At) < noticeLasts {
			warnings = append(warnings, notice.Text)
		}
	}
	if failure := s.Unreachable(now); failure != nil {
		warnings = append(warnings, fmt.Sprintf("Ready but unreachable: the API server failed to call %s %s ago", failure.Webhook, words.Span(now.Sub(failure.At))))
	}
	for _, component := range admission.Components() {
		switch controller := s.Install.Controller(component); {
		case controller == nil:
		case controller.Desired == 0:
			warnings = append(warnings, fmt.Sprintf("%s is scaled to zero", component))
		case controller.Ready < controller.Desired:
			warnings = append(warnings, fmt.Sprintf("%s has %d of %d replicas ready", component, controller.Ready, controller.Desired))
		case component == admission.Admission && controller.Ready == 1:
			warnings = append(warnings, "admission has a single replica")
		}
	}
	if i := slices.IndexFunc(s.Webhooks, func(hook admission.Webhook) bool { return hook.CAExpiring(now) }); i >= 0 {
		if left := s.Webhooks[i].CAExpires.Sub(now); left > 0 {
			warnings = append(warnings, "a webhook CA expires in "+words.Span(left))
		}
	}
	if lease := s.Install.HealthLease(); lease != nil && lease.Stale(now) {
		warnings = append(warnings, fmt.Sprintf("the health lease is %s old, so webhooks are not being updated", words.Span(now.Sub(lease.Renewed))))
	}
	var leaderless []string
	for _, controller := range s.Install.Controllers {
		if lease := s.Install.LeaderLease(controller.Component); lease != nil && lease.Stale(now) {
			leaderless = append(leaderless, string(controller.Component))
		}
	}
	if len(leaderless) > 0 {
		warnings = append(warnings, "stale leader lease: "+words.List(leaderless, 4))
	}
	return warnings
}
