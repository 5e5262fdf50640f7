package state

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/words"
)

// Feed is a set of things that a session can read.
type Feed uint32

// The feeds. Each is one or more sources, which load and fail on their own. Add a Source, and no more of these.
const (
	Controllers Feed = 1 << iota
	Pods
	Metrics
	Webhooks
	Backends
	Namespaces
	Config
	Policies
	Reports
	Owners
	TTLs
	Exceptions
	Denials
	Failures
	Cleaners
	Candidates
	Roles
	Definitions
	Backlogs
	Annotations
	Rewrites
	Agents
	Installations
	Leftovers
	History
	// Proof is a dry run through Kyverno's webhooks, sent only when there is reason to doubt them. Verdict implies it.
	Proof
	// UpdateRequests is a sample of the background controller's work, and its Events about errors.
	UpdateRequests
	// Traffic is the metrics of each admission replica, and Callers those that the API server keeps of the webhooks.
	Traffic
	Callers

	// Watched is the feeds that cost nothing while the cluster is quiet. The rest are read only while they are shown.
	Watched = Candidates - 1
	// Verdict is what decides the verdict.
	Verdict = Controllers | Webhooks | Backends | Policies
	// Exclusions is what decides which namespaces are judged.
	Exclusions = Webhooks | Namespaces | Config
)

// Problem is a source that could not be read, or not all of it.
type Problem struct {
	Source string `json:"source"`
	Reason string `json:"reason"`
	// State is "loading", "stale", "forbidden", "failed", "partial" or "malformed".
	State string `json:"state"`
}

func (p Problem) String() string { return p.Source + ": " + p.Reason }

// statuses yields the state of each source. A feed that is not being read yet counts as loading.
func (s *Snapshot) statuses(feeds Feed) iter.Seq[*feed.Status] {
	return func(yield func(*feed.Status) bool) {
		for bit := Feed(1); bit != 0 && bit <= feeds; bit <<= 1 {
			if feeds&bit == 0 {
				continue
			}
			statuses, read := s.basis.Sources[bit]
			if !read {
				statuses = []feed.Status{{State: feed.Loading}}
			}
			for i := range statuses {
				if !yield(&statuses[i]) {
					return
				}
			}
		}
	}
}

// Problems lists what keeps the feeds from being complete and current, for one namespace or for all.
func (s *Snapshot) Problems(feeds Feed, namespace string) []Problem {
	var problems []Problem
	for status := range s.statuses(feeds &^ (Reports | TTLs)) {
		problems = s.addProblem(problems, status, namespace)
	}
	for status := range s.statuses(feeds & (Reports | TTLs)) {
		// Objects outside namespaces are no part of one namespace's answer.
		if resource := status.Resource; namespace == "" || resource.Namespaced || resource.Kind == "" || resource.IsNamespace() {
			problems = s.addProblem(problems, status, namespace)
		}
	}
	return problems
}

func (s *Snapshot) addProblem(problems []Problem, status *feed.Status, namespace string) []Problem {
	problem := Problem{Reason: status.Reason, State: string(status.State)}
	switch {
	case status.State == feed.NotInstalled:
		return problems
	case s.Offline != "" && status.State != feed.Forbidden:
		problem.State, problem.Reason = string(feed.Stale), "stale: "+s.Offline
	case status.State == feed.Loading:
		problem.Reason = "still loading"
	case status.State == feed.Stale:
		problem.Reason = "stale: " + status.Reason
	case status.State != feed.Live:
	case status.Only != "" && status.Only != namespace:
		problem.State, problem.Reason = "partial", feed.Refusal("list", status.Resource.Ref)+", so only "+status.Only+" is read"
	case status.Malformed > 0:
		problem.State, problem.Reason = "malformed", fmt.Sprintf("skipped %s", words.Count(status.Malformed, "malformed object"))
	default:
		return problems
	}
	problem.Source = status.Resource.GroupResource()
	if problem.Source == "" {
		problem.Source = "cluster"
	}
	if slices.Contains(problems, problem) {
		return problems
	}
	return append(problems, problem)
}

// Live reports whether the feeds are complete and current for the whole cluster.
func (s *Snapshot) Live(feeds Feed) bool { return len(s.Problems(feeds, "")) == 0 }

func AnySource(s *Snapshot, feeds Feed, wanted func(*feed.Status) bool) bool {
	for status := range s.statuses(feeds) {
		if wanted(status) {
			return true
		}
	}
	return false
}

// Loading reports whether some source of the feeds has yet to answer in full.
func (s *Snapshot) Loading(feeds Feed) bool {
	return AnySource(s, feeds, func(status *feed.Status) bool { return status.State == feed.Loading })
}

// Served reports whether the cluster has any of the feeds' APIs.
func (s *Snapshot) Served(feeds Feed) bool {
	return AnySource(s, feeds, func(status *feed.Status) bool { return status.State != feed.NotInstalled })
}

// Polled reports whether some source may be listed but not watched.
func (s *Snapshot) Polled(feeds Feed) bool {
	return AnySource(s, feeds, func(status *feed.Status) bool { return status.Polled && status.State == feed.Live })
}

// Confined is the one namespace that the user can read reports in, or empty.
func (s *Snapshot) Confined() string {
	// Without reports, TTLs tell: but one kind granted in one namespace does not confine the rest.
	for _, feeds := range []Feed{Reports, TTLs} {
		only := ""
		for status := range s.statuses(feeds) {
			if status.Resource.Namespaced && status.State != feed.Forbidden && status.State != feed.NotInstalled {
				only = status.Only
				if only == "" {
					return ""
				}
			}
		}
		if only != "" {
			return only
		}
	}
	return ""
}

// StaleFor is how old the oldest stale data of the feeds is.
func (s *Snapshot) StaleFor(feeds Feed) (age time.Duration, stale bool) {
	if s.Offline != "" && !s.basis.Heard.IsZero() {
		age, stale = time.Since(s.basis.Heard), true
	}
	for status := range s.statuses(feeds) {
		if status.State == feed.Stale {
			age, stale = max(age, time.Since(status.Since)), true
		}
	}
	return age, stale
}

// Known reports whether the feeds have been read whole, even if that was a while ago.
func Known(s *Snapshot, feeds Feed) bool {
	return !AnySource(s, feeds, func(status *feed.Status) bool {
		return status.State == feed.Loading || status.State == feed.Forbidden || status.State == feed.Failed
	})
}
