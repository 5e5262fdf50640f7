package kube

import "github.com/kytop/kytop/kube/internal/state"

// ReleaseCaveats has a line if Kyverno's release is not known, or is newer than kytop. It belongs with each answer that depends on the release.
func ReleaseCaveats(s *Snapshot) []string { return state.ReleaseCaveats(s) }
