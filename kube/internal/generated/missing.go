package generated

import (
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/scan"
	"github.com/kytop/kytop/kube/internal/state"
)

// generatingTakes is longer than the background controller needs when it is not behind.
const generatingTakes = time.Minute

// predates reports whether a trigger has had no request since before the policy, which is then all that could apply the rule to it.
func predates(rule Rule, trigger Trigger) bool {
	return !rule.takesExisting() && scan.LastWrite(trigger.Metadata).Before(rule.Policy.Created)
}

// whyMissing gives the first cause that is known. It claims none where there is none.
func whyMissing(s *state.Snapshot, rule Rule, trigger Trigger) string {
	if predates(rule, trigger) {
		const older = "the trigger is older than the policy, which lacks generateExisting"
		if reach.IsAbout(rule.Policy, rule.Rule, trigger.With(match.Update)).Answer == reach.No {
			return older
		}
		return older + ". The next write to the trigger sets the rule off"
	}
	if failure := state.GenerateFailure(s, rule.Policy, trigger.Ref); failure != "" {
		return failure
	}
	controller := s.Install.Controller(admission.Background)
	switch {
	case controller == nil && s.Live(state.Controllers), controller != nil && controller.Ready == 0:
		return "no background controller is running"
	case trigger.Now.Sub(scan.LastWrite(trigger.Metadata)) < generatingTakes:
		return "the trigger has just been written, so it may be on its way"
	case !rule.takesExisting() && scan.LastWrite(trigger.Metadata).Before(rule.Policy.Writes.Spec):
		return "why is unknown. The policy was edited after the trigger's last write, so the rule may be newer than that"
	case !rule.Synchronizes():
		return "why is unknown. If someone has deleted it, the rule does not restore it, as it lacks synchronize"
	}
	return "why is unknown. The background controller's log may say"
}
