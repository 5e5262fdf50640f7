package state

import (
	"fmt"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/words"
)

// Probing says when kytop sends a dry run through Kyverno's webhooks.
type Probing int

// Even ProbeAlways sends at most one probe in ten seconds.
const (
	ProbeInDoubt Probing = iota
	ProbeAlways
	ProbeNever
)

// ProbeOutcome is what a dry run showed.
type ProbeOutcome int

const (
	NotProbed ProbeOutcome = iota
	// ProbeDenied is Kyverno's own word. ProbeAdmitted is a request that a fail-closed webhook must have let through.
	ProbeDenied
	ProbeAdmitted
	ProbeFailed
	ProbeImpossible
)

// Probe is the latest dry run through Kyverno's webhooks.
type Probe struct {
	Outcome ProbeOutcome
	At      time.Time
	// Proved is when a probe last got through.
	Proved time.Time
	// Detail names what was sent or, for ProbeImpossible, says why nothing could be.
	Detail string
	// Failed is the last webhook that could not be called, with its CallError, until a probe gets through.
	Failed *admission.Webhook
	// Answers is the time of the newest failure that was known when the probe was sent.
	Answers time.Time
}

// GotThrough reports whether the probe proved that the webhooks work.
func (p Probe) GotThrough() bool { return p.Outcome == ProbeDenied || p.Outcome == ProbeAdmitted }

const (
	// The leader renews its lease every two seconds and stamps the health lease every ten.
	leaseSilence = 25 * time.Second
	// proofLasts covers the pause between two probes and a webhook's timeout.
	proofLasts = 30 * time.Second
	// failureLasts is how long a failed call casts doubt, unless a probe answers it.
	failureLasts = 10 * time.Minute
)

// leaseDoubt says why the leases suggest that admission has died behind Ready Pods, or is empty.
func (s *Snapshot) leaseDoubt(now time.Time) string {
	unreadable := AnySource(s, Pods, func(status *feed.Status) bool {
		return status.Resource.Ref == api.Leases.Ref && (status.State == feed.Forbidden || status.State == feed.Failed)
	})
	if unreadable {
		return "Kyverno's leases cannot be read"
	}
	if leader := s.Install.LeaderLease(admission.Admission); leader != nil && leader.Stale(now) && now.Sub(leader.Renewed) > leaseSilence {
		return "the admission leader last renewed its lease " + words.Span(now.Sub(leader.Renewed)) + " ago"
	}
	if health := s.Install.HealthLease(); health != nil && now.Sub(health.Renewed) > leaseSilence {
		return "the health lease was last stamped " + words.Span(now.Sub(health.Renewed)) + " ago"
	}
	return ""
}

// recentFailure is the latest failed call of the last ten minutes that the endpoints do not explain, or nil.
func (s *Snapshot) recentFailure(now time.Time) *admission.Failure {
	for _, failure := range s.Failures {
		if now.Sub(failure.At) > failureLasts {
			break
		}
		if admission.CauseOf(failure.Message) != admission.CauseNoEndpoints {
			return failure
		}
	}
	return nil
}

// openFailure is a recent failure that no later probe has got through after, or nil.
func (s *Snapshot) openFailure(now time.Time) *admission.Failure {
	failure := s.recentFailure(now)
	if failure == nil || s.basis.Probe.GotThrough() && !failure.At.After(s.basis.Probe.Answers) {
		return nil
	}
	return failure
}

// looksCallable reports whether some resource webhook shows no fault, so that there is something to doubt.
func (s *Snapshot) looksCallable(now time.Time) bool {
	return slices.ContainsFunc(s.Webhooks, func(hook admission.Webhook) bool {
		return hook.Configuration.ForResources() && hook.Broken(now) == ""
	})
}

// NeedsProbe holds for as long as a lease stands still, since admission may die at any moment of that.
func NeedsProbe(s *Snapshot, now time.Time) bool {
	return s.looksCallable(now) && (s.basis.Probe.Failed != nil || s.leaseDoubt(now) != "" || s.openFailure(now) != nil)
}

// Doubt says why it is unknown whether the webhooks answer, although they look ready. It is empty if there is no doubt, or proof.
func (s *Snapshot) Doubt(now time.Time) string {
	doubt := s.leaseDoubt(now)
	if s.basis.Probe.GotThrough() && now.Sub(s.basis.Probe.At) < proofLasts {
		doubt = ""
	}
	if failure := s.openFailure(now); failure != nil {
		doubt = fmt.Sprintf("the API server failed to call %s %s ago", failure.Webhook, words.Span(now.Sub(failure.At)))
	}
	if s.basis.Probe.Failed != nil && s.basis.Probe.Outcome == ProbeImpossible {
		doubt = "an earlier probe could not call " + s.basis.Probe.Failed.Name
	}
	switch {
	case doubt == "", !s.looksCallable(now):
		return ""
	case s.basis.Probe.Outcome == ProbeImpossible:
		return doubt + ", and kytop cannot probe the webhooks: " + s.basis.Probe.Detail
	}
	return doubt + ", and no probe has got through since"
}

// DescribeProbe says what the last probe showed and when.
func (s *Snapshot) DescribeProbe(now time.Time) string {
	ago := words.Span(now.Sub(s.basis.Probe.At)) + " ago"
	var text string
	switch s.basis.Probe.Outcome {
	case NotProbed:
		return "No probe has been sent."
	case ProbeDenied:
		return fmt.Sprintf("Last proof %s: Kyverno refused a dry run of %s.", ago, s.basis.Probe.Detail)
	case ProbeAdmitted:
		return fmt.Sprintf("Last proof %s: a fail-closed webhook admitted a dry run of %s.", ago, s.basis.Probe.Detail)
	case ProbeFailed:
		text = fmt.Sprintf("A dry run of %s failed %s.", s.basis.Probe.Detail, ago)
	case ProbeImpossible:
		text = "kytop cannot probe the webhooks: " + s.basis.Probe.Detail + "."
	}
	if !s.basis.Probe.Proved.IsZero() {
		text += " The last proof was " + words.Span(now.Sub(s.basis.Probe.Proved)) + " ago."
	}
	return text
}

// Unreachable is a recent failed call that neither the endpoints explain nor a probe has answered, or nil.
// A refused certificate may be one replica's alone, so only Kyverno's own denial answers that.
func (s *Snapshot) Unreachable(now time.Time) *admission.Failure {
	if len(s.Blocking(now)) > 0 || !s.looksCallable(now) {
		return nil
	}
	failure := s.recentFailure(now)
	if failure != nil && admission.CauseOf(failure.Message) == admission.CauseCertificate && s.basis.Probe.Outcome != ProbeDenied {
		return failure
	}
	return s.openFailure(now)
}
