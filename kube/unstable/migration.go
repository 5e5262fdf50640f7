package unstable

import (
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/report"
)

// FindOriginal takes a policy or a cleanup policy of the old kinds, or one that its successors have replaced.
// Scope is the namespace that the user gave, if any.
func FindOriginal(s *state.Snapshot, typed, scope string) (plan.Ref, error) {
	return state.FindOriginal(s, typed, scope, s.Cluster.Home)
}

// Originals lists the policies and cleanup policies of the old kinds in a namespace, or in all.
func Originals(s *state.Snapshot, namespace string) []plan.Ref { return state.Originals(s, namespace) }

// Unfinished lists the old policies that are gone and have left exceptions behind, as an interrupted cutover does.
func Unfinished(s *state.Snapshot, namespace string) []plan.Ref {
	return state.Unfinished(s, namespace)
}

// Shadows are the policies whose results repeat those of an original that still stands.
func Shadows(s *state.Snapshot) map[report.PolicyKey]bool { return state.Shadows(s) }

// ReportsRoles is the YAML that gives the reports controller the rights that it lacks, with the resources that it names.
func ReportsRoles(s *state.Snapshot) (roles string, resources []string, unknown string) {
	return state.ReportsRoles(s)
}
