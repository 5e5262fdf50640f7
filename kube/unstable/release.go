package unstable

import (
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/policy"
)

// ReleaseCaveats has a line if Kyverno's release is not known, or is newer than kytop. It belongs with each answer that depends on the release.
func ReleaseCaveats(s *state.Snapshot) []string { return state.ReleaseCaveats(s) }

// DenialCaveats has a line if the release writes no Event for the denials of some policies.
func DenialCaveats(s *state.Snapshot) []string {
	running := state.ReleaseOf(s, admission.Admission)
	if running.May(release.CELWritesNoEvents) && !lists.All(s.Policies, (*policy.Policy).Legacy) {
		return []string{running.Says(release.CELWritesNoEvents)}
	}
	return nil
}
