package report

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/plan"
)

// Finding is a result in its context. The first finding of a fault, which is one
// workload breaking one rule, holds the others in Members.
type Finding struct {
	*Result
	Workload *plan.Ref
	// Authored is the rule that the policy's author wrote, without autogen.
	Authored string
	// The IDs of the result, its fault and its workload hold across snapshots.
	ID, FaultID, WorkloadID uint64
	Members                 []Finding
	// Old marks a zero-replica revision, and New a fault that was not there at the start.
	Old, New bool
	rank     uint8
}

// NewFinding is a violation that is in no report, as kytop has found it itself.
func NewFinding(check Check, outcome, message string, subject, workload *plan.Ref) *Finding {
	result := &Result{judgement: &judgement{Check: &check, Outcome: outcome, Message: message}, Subject: subject}
	return &Finding{Result: result, Workload: workload, Authored: check.Rule}
}

// ranks is the number of places in the order "worst first": by severity, then fail, error, warn.
const ranks = 5 * 3

// shard is one namespace's part of the index. A change rebuilds only its own shard.
type shard struct {
	reports []*Report
	owners  owners
	// ranked holds the first finding of each fault, by rank and then by workload. The old revisions come last.
	ranked       [ranks + 1][]*Finding
	excepted     []Finding
	tallies      map[*Check]Tally
	kinds        map[string]bool
	known, fixed int
}

// baseline holds the sorted IDs of the faults that were there at the start. It is nil until they are all known.
type baseline []uint64

// workspace is reused from one shard to the next. Collecting garbage is what delays keys on a busy cluster.
type workspace struct {
	findings       []Finding
	faults, ranked []*Finding
	reportOf       map[subjectKey]*Report
	before         map[uint64]*Finding
}

var seed = maphash.MakeSeed()

// build makes a shard that shares every unchanged fault with the previous one.
func (w *workspace) build(previous *shard, reports []*Report, links []*Owner, rules RuleNames, baseline baseline) *shard {
	s := &shard{
		reports: w.withoutDuplicates(reports), owners: previous.owners.renewed(links),
		tallies: make(map[*Check]Tally, len(previous.tallies)), kinds: map[string]bool{},
	}
	for fault := range previous.faults {
		w.before[fault.FaultID] = fault
	}
	w.findings = s.collect(w.findings[:0], rules)
	slices.SortFunc(w.findings, compareFindings)
	findings := slices.CompactFunc(w.findings, func(a, b Finding) bool { return a.ID == b.ID && a.Message == b.Message })
	for start := 0; start < len(findings); {
		end := start + 1
		for end < len(findings) && findings[end].FaultID == findings[start].FaultID {
			end++
		}
		w.faults = append(w.faults, s.addFault(findings[start:end], w.before[findings[start].FaultID], baseline))
		start = end
	}
	clear(w.before)
	clear(w.findings)
	s.fixed = len(baseline) - s.known
	for rank := range s.ranked {
		s.ranked[rank] = w.ofRank(uint8(rank), previous.ranked[rank])
	}
	clear(w.faults)
	w.faults = w.faults[:0]
	return s
}

// ofRank gives the list that the previous shard had, if it is the same.
func (w *workspace) ofRank(rank uint8, before []*Finding) []*Finding {
	w.ranked = w.ranked[:0]
	for _, fault := range w.faults {
		if fault.Old && rank == ranks || !fault.Old && fault.rank == rank {
			w.ranked = append(w.ranked, fault)
		}
	}
	defer clear(w.ranked)
	if slices.Equal(w.ranked, before) {
		return before
	}
	return slices.Clone(w.ranked)
}

func (s *shard) faults(yield func(*Finding) bool) {
	for _, some := range s.ranked {
		for _, fault := range some {
			if !yield(fault) {
				return
			}
		}
	}
}

func (s *shard) collect(findings []Finding, rules RuleNames) []Finding {
	for _, report := range s.reports {
		for _, passed := range report.passes {
			s.kinds[passed.subject.Kind] = true
			_, old := s.owners.workload(passed.subject)
			for check := range passed.checks.all {
				s.count(check, Tally{Pass: 1, Newest: report.newest}, old)
			}
		}
		for i := range report.results {
			finding := s.place(&report.results[i], rules)
			s.kinds[finding.Subject.Kind] = true
			if finding.Outcome == "skip" {
				s.excepted = append(s.excepted, finding)
				s.count(finding.Check, Tally{Excepted: 1, Newest: finding.At}, finding.Old)
			} else {
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

// count takes of an old revision's result only its time, as that runs nothing.
func (s *shard) count(check *Check, result Tally, old bool) {
	if old {
		result = Tally{Newest: result.Newest}
	}
	s.tallies[check] = s.tallies[check].plus(result)
}

func (s *shard) place(result *Result, rules RuleNames) Finding {
	type identity struct {
		resultKey
		outcome string
		old     bool
	}
	finding := Finding{Result: result, Authored: rules.authored(result.Check, result.Subject.Kind)}
	finding.Workload, finding.Old = s.owners.workload(result.Subject)
	// Severity decides the order, and then the outcome.
	outcomes := []string{"fail", "error", "warn"}
	finding.rank = uint8(Rank(result.Severity)*len(outcomes) + max(0, slices.Index(outcomes, result.Outcome)))
	finding.ID = maphash.Comparable(seed, identity{
		resultKey: resultKeyOf(result.Check, result.Subject),
		outcome:   result.Outcome,
		old:       false,
	})
	fault := resultKeyOf(result.Check, finding.Workload)
	finding.WorkloadID = maphash.Comparable(seed, fault.subject)
	fault.rule = finding.Authored
	finding.FaultID = maphash.Comparable(seed, identity{resultKey: fault, outcome: result.Outcome, old: finding.Old})
	return finding
}

// compareFindings makes each fault's findings adjacent, with the workload's own result first.
func compareFindings(a, b Finding) int {
	if order := strings.Compare(a.Workload.Name, b.Workload.Name); order != 0 {
		return order
	}
	inherited := func(f Finding) int {
		if f.Subject == f.Workload {
			return 0
		}
		return 1
	}
	return cmp.Or(strings.Compare(a.Workload.Kind, b.Workload.Kind), strings.Compare(a.Policy, b.Policy),
		strings.Compare(a.Authored, b.Authored),
		cmp.Compare(a.FaultID, b.FaultID), inherited(a)-inherited(b), strings.Compare(a.Subject.Name, b.Subject.Name),
		cmp.Compare(a.ID, b.ID), strings.Compare(a.Message, b.Message))
}

// addFault keeps the fault as it was before, if nothing of it has changed.
func (s *shard) addFault(members []Finding, before *Finding, baseline baseline) *Finding {
	_, known := slices.BinarySearch(baseline, members[0].FaultID)
	if known {
		s.known++
	}
	for i := range members {
		member := &members[i]
		member.New = baseline != nil && !member.Old && !known
		// Some producers report one rule several times with different messages.
		if i > 0 && member.ID == members[i-1].ID {
			member.ID += uint64(i)
		}
		s.count(member.Check, TallyOf(member.Result), member.Old)
	}
	// The rest of a finding follows from these and from the fault's ID.
	same := func(a, b Finding) bool { return a.Result == b.Result && a.Workload == b.Workload }
	if before == nil || !slices.EqualFunc(members, before.Members, same) {
		members = slices.Clone(members)
		before, members[0].Members = &members[0], members
	}
	return before
}
