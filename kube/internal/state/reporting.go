package state

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
	"github.com/kytop/kytop/kube/words"
)

// missedScans is how many scan intervals may pass before a result counts as left behind.
const missedScans = 3

// scanInterval is how often the reports controller revisits everything, or 0 if it never does.
func (s *Snapshot) scanInterval() time.Duration {
	controller := s.Install.Controller(admission.Reports)
	interval, err := time.ParseDuration(controller.Flag("backgroundScanInterval", "1h"))
	if err != nil || !controller.Enabled("backgroundScan", true) {
		return 0
	}
	return interval
}

// Revisited reports whether scans refresh a policy's results. Only then does their age prove anything.
func Revisited(p *policy.Policy) bool { return p.Background && !p.Native && !p.Unreported }

// Staleness tells the results that a scan should have refreshed long ago.
func (s *Snapshot) Staleness(now time.Time) report.Staleness {
	interval := s.scanInterval()
	staleness := report.Staleness{Before: now.Add(-missedScans * interval).Unix(), Scanned: map[report.PolicyKey]bool{}}
	for _, p := range s.Policies {
		if interval > 0 && Revisited(p) {
			staleness.Scanned[report.PolicyKey{Source: p.Source(), Policy: p.Key()}] = true
		}
	}
	return staleness
}

// ReportingStopped says why reports are not being kept current, or is empty.
func (s *Snapshot) ReportingStopped(now time.Time) string {
	controller, interval := s.Install.Controller(admission.Reports), s.scanInterval()
	var newest int64
	for _, p := range s.Policies {
		if Revisited(p) {
			newest = max(newest, s.Tally(p).Newest)
		}
	}
	switch age := now.Sub(time.Unix(newest, 0)); {
	case !s.Served(Reports):
		return "no report API is installed"
	case s.Loading(Controllers | Reports):
		return ""
	case newest > 0 && interval > 0 && age > missedScans*interval:
		return fmt.Sprintf("reports frozen for %s, though scans should run every %s", words.Span(age), words.Span(interval))
	case !Known(s, Controllers):
		return ""
	case controller == nil:
		return "no reports controller is installed, so Kyverno writes no reports"
	case controller.Ready == 0:
		return "the reports controller is not running, so reports are not being updated"
	case s.Install.Stalled(admission.Reports):
		return "the reports controller has stopped renewing its lease, so reports are not being updated"
	case interval == 0:
		return "background scans are off, so objects are judged only when they are written"
	}
	return ""
}

// Scanned lists the types that the reports controller has to read for a policy.
func (s *Snapshot) Scanned(p *policy.Policy) []plan.Ref {
	if !Revisited(p) || p.Mode() == policy.None {
		return nil
	}
	return TypesOf(s, p.Targets())
}

// scansSkip says that the release leaves a policy out of its scans, wholly or in part, or is empty.
func (s *Snapshot) scansSkip(p *policy.Policy) string {
	running := ReleaseOf(s, admission.Reports)
	// Results show that an unknown release does scan it.
	skips := func(b release.Behaviour) bool { return running.Does(b) || running.May(b) && s.Tally(p).Results() == 0 }
	switch {
	case p.Legacy():
	case p.Namespace != "" && skips(release.ScansSkipNamespacedCEL):
		return running.Says(release.ScansSkipNamespacedCEL)
	case p.Namespace != "" && p.Rules[0].Job == policy.Verifies && skips(release.ScansSkipNamespacedImages):
		return running.Says(release.ScansSkipNamespacedImages)
	case len(p.Rules[0].Scope.Controllers) > 0 && p.Rules[0].Job == policy.Validates && running.Does(release.ScansSkipCELAutogen):
		return running.Says(release.ScansSkipCELAutogen)
	}
	return ""
}

// whyUnscanned says why reports cannot tell what violates a policy, or is empty.
func (s *Snapshot) whyUnscanned(p *policy.Policy) string {
	switch {
	case p.Native:
		return "runs natively"
	case !p.Background:
		return "background is off"
	case p.Unreported:
		return "reports are disabled by label"
	}
	if skips := s.scansSkip(p); skips != "" {
		return skips
	}
	for _, resource := range s.Scanned(p) {
		// Results for the kind show that it is read, whatever the review says now.
		if missing := s.Grant(admission.Reports, resource).Missing; len(missing) > 0 && !s.Reports.Kinds[resource.Kind] {
			return fmt.Sprintf("missing RBAC: the reports controller has no %s on %s",
				strings.Join(missing, ", "), resource.GroupResource())
		}
	}
	return ""
}

// ReportCaveats lists why an absence of violations may not mean that all is well.
func (s *Snapshot) ReportCaveats(now time.Time) []string {
	var caveats, unscanned []string
	if stopped := s.ReportingStopped(now); stopped != "" {
		caveats = append(caveats, stopped)
	}
	if s.Loading(Reports | Verdict) {
		return caveats
	}
	if !Known(s, Controllers|Policies) {
		caveats = append(caveats, "Kyverno or its policies cannot be read, so it is unknown whether reports are complete")
	}
	for _, p := range s.Policies {
		reason := s.whyUnscanned(p)
		if reason == "" && s.Live(Reports) && s.basis.Whole && s.Tally(p).Results() == 0 {
			reason = "no results"
		}
		if reason != "" && p.Mode() != policy.None {
			unscanned = append(unscanned, fmt.Sprintf("%s (%s)", p.Key(), reason))
		}
	}
	mutates := func(p *policy.Policy) bool {
		return !p.Legacy() && p.Rules[0].Job == policy.Mutates && s.Tally(p).Results() > 0
	}
	if running := ReleaseOf(s, admission.Reports); running.May(release.ScansFailMutations) && slices.ContainsFunc(s.Policies, mutates) {
		caveats = append(caveats, running.Says(release.ScansFailMutations))
	}
	if len(unscanned) > 0 {
		caveats = append(caveats, "not scanned: "+words.List(unscanned, 6))
	}
	return caveats
}

// Unjudged reports whether admission never applies a policy to an object, so that Enforce would not refuse it.
func (s *Snapshot) Unjudged(p *policy.Policy, object plan.Ref) bool {
	type question struct {
		policy *policy.Policy
		object plan.Ref
	}
	memory, asked := s.memory(), question{policy: p, object: object}
	if memory == nil {
		return s.unjudged(p, object)
	}
	answer, known := memory.routing.unjudged.Get(asked)
	if !known {
		answer = s.unjudged(p, object)
		memory.routing.unjudged.Add(asked, answer)
	}
	return answer.(bool)
}

func (s *Snapshot) unjudged(p *policy.Policy, object plan.Ref) bool {
	request := s.request(object)
	// ReplicaSets are filtered by default, but the Pods they make are not.
	if object.Kind == "ReplicaSet" {
		request = request.AsPod()
	}
	if p == nil {
		exclusion, _ := s.Exclusion(object.Home())
		return exclusion.Status == admission.Skipped || s.Config.Filters(request.Ref)
	}
	reached := func(request reach.Request) bool {
		return slices.ContainsFunc(p.Rules, func(rule policy.Rule) bool { return s.reaches(p, rule, request).Answer != reach.No })
	}
	podsReached := exception.Knows(object.Kind) && reached(request.AsPod())
	return !reached(request) && !podsReached
}
