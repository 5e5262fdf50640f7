package unstable

import (
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/policy"
)

// WhyUnready says why a controller lacks a ready Pod, and quotes the cluster. It is empty if the cluster shows no cause.
func WhyUnready(s *state.Snapshot, controller *admission.Controller) string {
	return state.TroubleOf(s, controller).String()
}

// Defects says in a phrase each why a policy cannot work as written, though it may be ready.
func Defects(s *state.Snapshot, p *policy.Policy) []string { return state.Defects(s, p) }
