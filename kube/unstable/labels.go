package unstable

import "github.com/kytop/kytop/kube/internal/state"

// Labels are those of workloads and their Namespaces.
type Labels = state.Labels

// LabelsOf is nil unless the session reads them.
func LabelsOf(s *state.Snapshot) *Labels { return state.LabelsOf(s) }

// LabelProblems lists what keeps them from being whole.
func LabelProblems(s *state.Snapshot, namespace string) []state.Problem {
	if state.LabelsOf(s) == nil {
		return []state.Problem{{Source: "labels", Reason: "still loading", State: "loading"}}
	}
	return append(state.ProblemsIn(s, state.WorkloadLabels, namespace), s.Problems(state.Namespaces, namespace)...)
}
