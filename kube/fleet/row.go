// Package fleet reads many clusters, and keeps of each only what one row shows. It never writes to them.
package fleet

import (
	"cmp"
	"slices"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/doctor"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/unstable"
)

// State is how far a cluster has been read.
type State string

// SignIn means that its credential plugin gave no credential without a person, and Busy that it is there and did not answer in time.
const (
	Waiting     State = "waiting"
	Reading     State = "reading"
	Read        State = "read"
	SignIn      State = "sign in"
	Busy        State = "busy"
	Unreachable State = "unreachable"
)

// Count is the least that there are. It is the number itself only if Whole.
type Count struct {
	N     int
	Whole bool
}

// Row is one cluster as it was when last read.
type Row struct {
	Context string
	State   State
	// At is when it was read, on this machine's clock.
	At      time.Time
	Health  kube.Health
	Version string
	// Ready and Desired are the admission controller's replicas. OldKinds counts policies and cleanup policies.
	Ready, Desired, Violations, Expired, Critical, OldKinds Count
	// Problems are why some count is not whole.
	Problems []kube.Problem
	// Findings and Caveats are kept only for the doctor.
	Findings []doctor.Finding
	Caveats  []string

	policies      []installed
	policiesWhole bool
}

// counted are the feeds that a row's own counts rest on.
const counted = kube.Verdict | kube.Proof | kube.Reports | kube.TTLs | kube.Cleaners

// rowFeeds are those that the overview reads, but for the owners by which it groups violations.
func rowFeeds(now time.Time) kube.Feed {
	return (kube.Watched | counted | doctor.Glance{}.Feeds(now)) &^ (kube.Owners | kube.Metrics)
}

// summarize asks a snapshot what the dashboard asks it.
func summarize(context string, s *kube.Snapshot, now time.Time) Row {
	row := Row{Context: context, State: Read, At: time.Now(), Health: s.Health(now), Version: s.Version(), Problems: s.Problems(counted, "")}
	row.Ready.Whole, row.Desired.Whole = s.Live(kube.Controllers), s.Live(kube.Controllers)
	if controller := s.Install.Controller(admission.Admission); controller != nil {
		row.Ready.N, row.Desired.N = controller.Ready, controller.Desired
	}
	row.Violations.Whole = s.Live(kube.Reports) && s.Served(kube.Reports)
	shadows := unstable.Shadows(s)
	for key, tally := range s.Reports.Policies {
		if !shadows[key] {
			row.Violations.N += tally.Violations()
		}
	}
	expired := lists.Filter(s.TTLs, func(object *ttl.Object) bool { return object.State(now) == ttl.Expired })
	row.Expired = Count{N: len(expired), Whole: s.Live(kube.TTLs)}
	critical, _, partial, examined := doctor.Glance{}.After(s, now).Count()
	row.Critical = Count{N: critical, Whole: examined && !partial}
	if partial && len(row.Problems) == 0 {
		row.Problems = s.Problems(rowFeeds(now), "")
	}
	row.OldKinds.Whole = s.Live(kube.Policies | kube.Cleaners)
	for _, p := range s.Policies {
		if p.Legacy() {
			row.OldKinds.N++
		}
	}
	row.OldKinds.N += len(lists.Filter(s.Cleaners, func(cleaner *ttl.Cleaner) bool { return cleaner.Group() == "kyverno.io" }))
	row.policies, row.policiesWhole = installedIn(s), s.Live(kube.Policies)
	return row
}

// HasAllPolicies reports whether a policy that the row lacks is missing from its cluster.
func (r Row) HasAllPolicies() bool { return r.policiesWhole }

// unread is the row of a cluster that gave no answer.
func unread(context string, state State, cause error) Row {
	return Row{
		Context: context, State: state, At: time.Now(), Health: kube.Health{Verdict: kube.Unknown, Reason: cause.Error()},
		Problems: []kube.Problem{{Source: "cluster", Reason: cause.Error(), State: "failed"}},
	}
}

var verdictsWorstFirst = []string{kube.Blocking, kube.Bypassed, kube.Unknown, kube.Absent}

func (r Row) rank() int {
	switch rank := slices.Index(verdictsWorstFirst, r.Health.Verdict); {
	case r.State == Waiting:
		return len(verdictsWorstFirst) + 1
	case rank >= 0:
		return rank
	}
	return len(verdictsWorstFirst)
}

func worstFirst(a, b Row) int {
	return cmp.Or(a.rank()-b.rank(), b.Critical.N-a.Critical.N, (b.Desired.N-b.Ready.N)-(a.Desired.N-a.Ready.N),
		b.Violations.N-a.Violations.N, b.Expired.N-a.Expired.N, cmp.Compare(a.Context, b.Context))
}
