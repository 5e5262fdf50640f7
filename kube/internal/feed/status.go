package feed

import (
	"cmp"
	"fmt"
	"time"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/plan"
)

// State says how far a source's records can be trusted.
type State string

// A Stale source still shows what it last knew. A Failed one has never known anything.
const (
	Loading      State = "loading"
	Live         State = "live"
	Stale        State = "stale"
	Forbidden    State = "forbidden"
	NotInstalled State = "not installed"
	Failed       State = "failed"
)

// Status is the state of one source.
type Status struct {
	Resource api.Resource
	// Namespace is the one that was asked for, if any.
	Namespace string
	State     State
	Reason    string
	// Only is the one namespace being read, after all of them were refused.
	Only   string
	Polled bool
	// Since is when a stale source was last current.
	Since     time.Time
	Malformed int
}

// readsLike reports whether a pane would say the same of both.
func (s Status) readsLike(other Status) bool {
	return s.State == other.State && s.Reason == other.Reason && s.Only == other.Only &&
		s.Polled == other.Polled && s.Malformed == other.Malformed
}

// Refusal names the right that is missing.
func Refusal(verb string, target plan.Ref) string {
	where := "cluster-wide"
	if target.Home() != "" {
		where = "in " + target.Home()
	}
	return fmt.Sprintf("forbidden: cannot %s %s (API group %s) %s", verb, target.Resource, cmp.Or(target.Group(), "core"), where)
}

// Spec says what a source reads.
type Spec struct {
	Resource       api.Resource
	Namespace      string
	Labels, Fields string
	MetadataOnly   bool
	// Fallback is the namespace to read if all of them are forbidden.
	Fallback string
	// Sweep marks one of many minor sources, which share a lane.
	Sweep bool
	// Renew is how long one watch lasts. Renewing notices a stall, and rights that were revoked.
	Renew time.Duration
	// Poll, if set, lists at that interval and never watches.
	Poll time.Duration
	// Lag is how long a change may wait for a snapshot. It is for objects that are rewritten all the time.
	Lag time.Duration
}

type specKey struct {
	collection               plan.Ref
	labels, fields, fallback string
}

func (s Spec) key() specKey {
	return specKey{collection: s.Resource.In(s.Namespace, ""), labels: s.Labels, fields: s.Fields, fallback: s.Fallback}
}

func (s Spec) selection(only string) api.Selection {
	return api.Selection{
		Collection:   s.Resource.In(cmp.Or(only, s.Namespace), ""),
		Labels:       s.Labels,
		Fields:       s.Fields,
		MetadataOnly: s.MetadataOnly,
	}
}
