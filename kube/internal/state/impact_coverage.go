package state

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

// firstScanTakes allows for Kyverno's delays of 30 s before a scan and 10 s before a report, and for a busy controller.
const firstScanTakes = 5 * time.Minute

// gap says why reports may not show all that the rule would refuse, or is empty. It comes after every judge.
func (t *trial) gap() string {
	fit := t.policy.ScanFit(t.rule)
	if reason := cmp.Or(t.beyondReach(), t.unscanned(fit)); reason != "" {
		return reason
	}
	if fit.ReadsOperation && !t.evaluated && len(t.seen) > 0 {
		return "it depends on the operation, and scans only skip it"
	}
	return t.doubt
}

// beyondReach is the part of a gap that no scan would close.
func (t *trial) beyondReach() string {
	s := t.snapshot
	if reason := s.beyondScans(t.policy, t.rule); reason != "" {
		return reason
	}
	if t.policy.Admission && !s.pending(t.policy) && s.Bypassed(t.policy, t.now) != "" && len(s.Blocking(t.now)) == 0 {
		return "the policy is not applied now: " + s.Bypassed(t.policy, t.now)
	}
	return ""
}

// unscanned says why the scan may not be whole, or is empty.
func (t *trial) unscanned(fit policy.ScanFit) string {
	s := t.snapshot
	changed := t.policy.Created
	if t.policy.Writes.Checks.After(changed) {
		changed = t.policy.Writes.Checks
	}
	young := t.now.Sub(changed) < firstScanTakes
	switch {
	case len(t.seen) == 0 && (young || s.basis.Inventory == nil):
		return "reports have no results for it yet"
	case s.basis.Inventory == nil && young:
		return "it changed " + words.Span(t.now.Sub(changed)) + " ago, so its scan may still be running"
	case s.basis.Inventory == nil:
		return ""
	}
	for _, resource := range JudgedTypes(s, t.rule) {
		if reason := s.basis.Inventory.Unread[resource.GroupResource()]; reason != "" {
			return "it cannot be told whether the scan is whole: " + reason
		}
	}
	var waiting []string
	for _, object := range s.basis.Inventory.Objects {
		if t.awaitsScan(object, fit, young) {
			waiting = append(waiting, object.String())
		}
	}
	if len(waiting) == 0 {
		return ""
	}
	return fmt.Sprintf("the scan is not whole: no current result for %s, such as %s",
		words.Count(len(waiting), "object"), slices.Min(waiting))
}

// awaitsScan reports whether an object that admission would judge has no result since the rule last changed, nor has its workload.
func (t *trial) awaitsScan(object *Existing, fit policy.ScanFit, young bool) bool {
	s := t.snapshot
	workload, old := s.Reports.WorkloadOf(&object.Ref)
	at, seen := t.seen[KeyOf(workload)]
	if old || t.only != "" && object.Namespace != t.only || seen && at >= t.policy.Writes.Checks.Unix() {
		return false
	}
	request := s.request(object.Ref).With(match.Create)
	if s.reaches(t.policy, t.rule, request).Answer == reach.No {
		return false
	}
	promised := !fit.Sparse && reach.Selects(t.policy, t.rule, request).Answer == reach.Yes && s.reportsOutcome("pass") &&
		s.reportsOutcome("skip")
	// Where no result is promised, only time can tell that the scan has passed by.
	return promised || young || t.now.Sub(object.Created) < firstScanTakes
}
