package unstable

import (
	"time"

	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/report"
)

// Refused is a workload whose requests are being refused, or just were.
type Refused = state.Refused

// RefusedNow lists those that are stuck first, and then the newest.
func RefusedNow(s *state.Snapshot, namespace string, now time.Time) []Refused {
	return state.RefusedNow(s, namespace, now)
}

// StillRefused reports whether a denial is that of a Pod whose Deployment is known to be stuck now.
func StillRefused(s *state.Snapshot, denial *report.Denial, now time.Time) bool {
	return state.StillRefused(s, denial, now)
}
