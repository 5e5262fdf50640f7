package state

import (
	"fmt"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// Switch asks for a policy's mode: everywhere, or for one rule, in one namespace, or both.
type Switch struct {
	To       policy.Mode
	Rule, In string
}

// Unswitchable says why a policy's mode cannot be changed now, or is empty.
func (s *Snapshot) Unswitchable(p *policy.Policy, now time.Time) string {
	if p.Mode() == policy.None {
		return fmt.Sprintf("%s has no mode: it %s", p.Key(), p.Summary())
	}
	return PolicyEditsBlocked(s, p.Ref, now)
}

// TrySwitch is the step that makes a switch, and the policy that it leads to.
func TrySwitch(s *Snapshot, p *policy.Policy, change Switch) (plan.Step, *policy.Policy, error) {
	request := policy.Request{To: change.To, Rule: change.Rule}
	if change.In != "" {
		if _, found := s.Exclusion(change.In); !found {
			return plan.Step{}, nil, fmt.Errorf("namespace %q does not exist, or cannot be read", change.In)
		}
		request.In = new(s.Place(change.In))
	}
	return p.Switch(request)
}

// Frozen explains that Kyverno 1.20 refuses edits of the old kinds. It is empty where that does not apply.
func Frozen(s *Snapshot, object plan.Ref) string {
	if object.Group() != api.LegacyGroup || !ReleaseOf(s, admission.Admission).Does(release.FreezesOldKinds) {
		return ""
	}
	return fmt.Sprintf(" Kyverno %s refuses to create or edit a %s by default: move it to a policies.kyverno.io kind."+
		" Do not delete it to recreate it, as the create is refused too.", s.Version(), object.Kind)
}
