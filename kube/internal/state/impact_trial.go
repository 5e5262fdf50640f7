package state

import (
	"fmt"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
)

// outcome is what Enforce means for one workload and rule. The first three are in the order of the refusals, and less is worse.
type outcome int

const (
	podsRefused outcome = iota
	updatesRefused
	recreationRefused
	staysAudited
	excepted
	notJudged
)

// ruling is an outcome with the finding that shows it.
type ruling struct {
	outcome outcome
	finding *report.Finding
}

// trial works out what one rule would refuse.
type trial struct {
	snapshot *Snapshot
	policy   *policy.Policy
	rule     policy.Rule
	// only is the one namespace in question, or empty.
	only string
	now  time.Time
	// faults has each workload's failed and excepted results. old lists the old revisions that fail.
	faults map[ObjectKey][]*report.Finding
	old    []ObjectKey
	// seen has the time of each workload's latest result, and passingPods the workloads with a Pod that passes.
	seen        map[ObjectKey]int64
	passingPods map[ObjectKey]bool
	// evaluated means that some result is more than a skip.
	evaluated  bool
	exceptions []*exception.Exception
	// doubt is the first reason that some workload's outcome is not sure.
	doubt string
}

func (s *Snapshot) newTrial(p *policy.Policy, rule policy.Rule, only string, now time.Time) *trial {
	t := &trial{
		snapshot: s, policy: p, rule: rule, only: only, now: now,
		faults:      map[ObjectKey][]*report.Finding{},
		seen:        map[ObjectKey]int64{},
		passingPods: map[ObjectKey]bool{},
		exceptions:  s.exceptionsInForce(p, now),
	}
	findings := s.Reports.Raw()
	for _, skipped := range s.Reports.Excepted() {
		findings = append(findings, &skipped)
	}
	for _, f := range findings {
		switch {
		case !t.concerns(f.Check, f.Subject):
		case !f.Old:
			t.faults[KeyOf(f.Workload)] = append(t.faults[KeyOf(f.Workload)], f)
		case f.Outcome != "skip":
			t.old = append(t.old, KeyOf(f.Subject))
		}
	}
	for sighting := range s.Reports.Sightings(report.PolicyKey{Source: p.Source(), Policy: p.Key()}) {
		if sighting.Old || !t.isOwn(sighting.Check, sighting.Subject) {
			continue
		}
		workload := KeyOf(sighting.Workload)
		t.seen[workload] = max(t.seen[workload], sighting.At)
		t.evaluated = t.evaluated || sighting.Outcome != "skip"
		if sighting.Outcome == "pass" && sighting.Subject.Kind == "Pod" {
			t.passingPods[workload] = true
		}
	}
	return t
}

func (t *trial) isOwn(check *report.Check, subject *plan.Ref) bool {
	p := t.policy
	ofPolicy := check.Source == p.Source() && check.Policy == p.Key() || p.Native && check.Policy == p.NativeName()
	return ofPolicy && (p.Native || p.Authored(check.Rule, subject.Kind) == t.rule.Name)
}

func (t *trial) concerns(check *report.Check, subject *plan.Ref) bool {
	return t.isOwn(check, subject) && (t.only == "" || subject.Namespace == t.only)
}

// judge finds the worst that happens to one workload, given its findings.
func (t *trial) judge(findings []*report.Finding) ruling {
	worst := ruling{outcome: notJudged, finding: findings[0]}
	consider := func(finding *report.Finding, outcome outcome) {
		if outcome < worst.outcome {
			worst = ruling{outcome: outcome, finding: finding}
		}
	}
	workload := findings[0].Workload
	hasPods := t.passingPods[KeyOf(workload)] ||
		slices.ContainsFunc(findings, func(f *report.Finding) bool { return f.Subject.Kind == "Pod" })
	for _, f := range findings {
		request := t.requestFor(f)
		if KeyOf(f.Subject) != KeyOf(workload) {
			consider(f, t.try(f, request, podsRefused))
			continue
		}
		consider(f, t.try(f, request, recreationRefused))
		if f.Outcome == "error" || !t.policy.AllowsExisting(t.rule) {
			consider(f, t.try(f, request.With(match.Update), updatesRefused))
		}
		// With no Pod to go by, its template speaks for them.
		if !hasPods && slices.Contains(t.rule.Scope.Controllers, workload.Kind) {
			consider(f, t.try(f, request.AsPod(), podsRefused))
		}
	}
	return worst
}

// try gives the outcome of one request that violates the rule, which is ifRefused unless something lets it through.
func (t *trial) try(f *report.Finding, request reach.Request, ifRefused outcome) outcome {
	verdict := t.snapshot.reaches(t.policy, t.rule, request)
	ignoredError := f.Outcome == "error" && t.policy.Legacy() && t.policy.FailurePolicy == "Ignore"
	mode := t.policy.RuleModeIn(t.rule, t.snapshot.Place(f.Subject.Namespace))
	unjudged := verdict.Answer == reach.No || !t.policy.Admission
	switch {
	case unjudged && f.Outcome == "skip":
		return excepted
	case unjudged:
		return notJudged
	case mode == policy.Audit, ignoredError:
		return staysAudited
	case t.isExcepted(f, request):
		return excepted
	case mode == policy.Uncertain:
		t.suspect("whether an override applies in %s depends on other policies", f.Subject.Namespace)
	// The result itself shows that the policy's own terms and preconditions take the object.
	case verdict.Answer == reach.Maybe && verdict.Step > reach.EarlierRule:
		t.suspect("for %s, %s", f.Workload, verdict.Reason)
	}
	return ifRefused
}

func (t *trial) suspect(format string, args ...any) {
	if reason := fmt.Sprintf(format, args...); t.doubt == "" || reason < t.doubt {
		t.doubt = reason
	}
}

// isExcepted goes by the exceptions that exist now. It takes the report's word only where it cannot tell and the report is newer.
func (t *trial) isExcepted(f *report.Finding, request reach.Request) bool {
	reportedExcepted := f.Outcome == "skip"
	if !reportedExcepted && slices.ContainsFunc(t.exceptions, func(e *exception.Exception) bool { return reach.MayCancel(e, t.policy, f.Rule, request) }) {
		return false
	}
	var unsure *exception.Exception
	for _, e := range t.exceptions {
		switch t.covers(e, f, request) {
		case reach.Yes:
			return true
		case reach.Maybe:
			scanned := e.Background && f.At > e.Written.Unix() && ScansMiss(t.snapshot, e.Ref, f.Subject.Namespace) == ""
			if !scanned && !reportedExcepted {
				unsure = e
			} else if reportedExcepted {
				return true
			}
		case reach.No:
		}
	}
	switch {
	case unsure != nil:
		t.suspect("exception %s may cover %s, and no scan has judged that", unsure.Key(), f.Workload)
	case reportedExcepted:
		t.suspect("reports show %s as excepted, but admission applies no such exception to it", f.Workload)
		return true
	}
	return false
}

func (t *trial) requestFor(f *report.Finding) reach.Request {
	request := t.snapshot.request(*f.Subject).With(match.Create)
	request.Workload, request.Now = *f.Workload, t.now
	return request
}

func (t *trial) covers(e *exception.Exception, f *report.Finding, request reach.Request) reach.Answer {
	covers := func(rule string, request reach.Request) reach.Answer {
		verdict := reach.Covers(e, t.policy, rule, request)
		switch {
		case verdict.Errors:
			return reach.No
		case reach.ExemptsInPart(e, t.rule):
			return min(verdict.Answer, reach.Maybe)
		}
		return verdict.Answer
	}
	if request.Name != "" {
		return covers(f.Rule, request)
	}
	// A Pod that does not exist yet has no name. An exception that covers its workload and some Pods there is meant for it.
	forPod := covers(t.rule.Name, request)
	if forPod == reach.Maybe && covers(f.Rule, t.requestFor(f)) == reach.Yes {
		return reach.Yes
	}
	return forPod
}
