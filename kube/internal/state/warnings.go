package state

import (
	"fmt"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/words"
)

// Warnings lists what is wrong with Kyverno without changing the verdict.
func (s *Snapshot) Warnings(now time.Time) []string {
	var warnings []string
	if _, stale := s.StaleFor(Controllers | Pods); stale {
		return nil
	}
	for _, notice := range slices.Backward(s.Notices) {
		if now.Before(notice.Until) {
			warnings = append(warnings, notice.Text)
		}
	}
	if failure := s.Unreachable(now); failure != nil {
		warnings = append(warnings, fmt.Sprintf("the API server failed to call %s %s ago, as %s",
			failure.Webhook, words.Span(now.Sub(failure.At)), admission.CauseOf(failure.Message)))
	}
	if controller := s.Install.Controller(admission.Admission); controller != nil && controller.RollingOut {
		warnings = append(warnings, "admission is in a rollout, so webhooks are not being updated")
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
	if controller := s.Install.Controller(admission.Admission); controller != nil && controller.Desired > 0 {
		if budget := s.Install.BudgetOf(controller); budget != nil && !budget.Protects(controller.Desired) {
			warnings = append(warnings, "admission's PodDisruptionBudget protects nothing: "+budget.Rule)
		}
	}
	if i := slices.IndexFunc(s.Webhooks, func(hook admission.Webhook) bool { return hook.CAExpiring(now) }); i >= 0 {
		if left := s.Webhooks[i].CAExpires.Sub(now); left > 0 {
			warnings = append(warnings, "a webhook CA expires in "+words.Span(left))
		}
	}
	if lease := s.Install.HealthLease(); lease != nil && lease.Stale(now) {
		effect := "webhooks are not being updated"
		if Emptied(s, now) {
			effect = "Kyverno has emptied its webhooks"
		}
		warnings = append(warnings, fmt.Sprintf("the health lease is %s old, so %s", words.Span(now.Sub(lease.Renewed)), effect))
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

// Notice is something that happened to a change after kytop made it.
type Notice struct {
	At   time.Time
	Text string
	// Until is when it stops being a warning.
	Until time.Time
	// Recovery means that it is good news, and so no warning.
	Recovery bool
}
