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

// ranks is the number of places in the order "worst first": by severity, then fail, error, warn.
const ranks = 5 * 3

// shard is one namespace's part of the index. A change rebuilds only its own shard.
type shard struct {
	reports      []*Report
	owners       owners
	raw, faults  [ranks][]*Finding
	excepted     []Finding
	tallies      map[*Check]Tally
	kinds        map[string]bool
	known, fixed int
}

var seed = maphash.MakeSeed()

func buildShard(reports []*Report, links []*Owner, rules RuleNames, baseline map[uint64]bool) *shard {
	s := &shard{reports: withoutDuplicates(reports), owners: make(owners, len(links)), tallies: map[*Check]Tally{}, kinds: map[string]bool{}}
	for _, link := range links {
		s.owners[link.child] = link
	}
	findings := s.collect(rules)
	slices.SortFunc(findings, compareFindings)
	findings = slices.CompactFunc(findings, func(a, b Finding) bool { return a.ID == b.ID && a.Message == b.Message })
	for start := 0; start < len(findings); {
		end := start + 1
		for end < len(findings) && findings[end].FaultID == findings[start].FaultID {
			end++
		}
		s.addFault(findings[start:end], baseline)
		start = end
	}
	s.fixed = len(baseline) - s.known
	return s
}

func (s *shard) collect(rules RuleNames) []Finding {
	total := 0
	for _, report := range s.reports {
		total += len(report.results)
	}
	findings := make([]Finding, 0, total)
	for _, report := range s.reports {
		for i, passed := range report.passes {
			if i == 0 || passed.subject != report.passes[i-1].subject {
				s.kinds[passed.subject.Kind] = true
			}
			s.tallies[passed.check] = s.tallies[passed.check].plus(Tally{Pass: 1, Newest: report.newest})
		}
		for i := range report.results {
			finding := s.place(&report.results[i], rules)
			s.kinds[finding.Subject.Kind] = true
			if finding.Outcome == "skip" {
				s.excepted = append(s.excepted, finding)
				s.tallies[finding.Check] = s.tallies[finding.Check].plus(Tally{Excepted: 1, Newest: finding.At})
			} else {
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

func (s *shard) place(result *Result, rules RuleNames) Finding {
	type identity struct {
		resultKey
		outcome string
		old     bool
	}
	finding := Finding{Result: result, Authored: rules.authored(result.Check, result.Subject.Kind)}
	finding.Workload, finding.Old = s.owners.workload(result.Subject)
	finding.rank = uint8(Rank(result.Severity)*3 + max(0, slices.Index([]string{"fail", "error", "warn"}, result.Outcome)))
	finding.ID = maphash.Comparable(seed, identity{resultKeyOf(result.Check, result.Subject), result.Outcome, false})
	fault := resultKeyOf(result.Check, finding.Workload)
	finding.WorkloadID = maphash.Comparable(seed, fault.subject)
	fault.rule = finding.Authored
	finding.FaultID = maphash.Comparable(seed, identity{fault, result.Outcome, finding.Old})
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
	return cmp.Or(strings.Compare(a.Workload.Kind, b.Workload.Kind), strings.Compare(a.Policy, b.Policy), strings.Compare(a.Authored, b.Authored),
		cmp.Compare(a.FaultID, b.FaultID), inherited(a)-inherited(b), strings.Compare(a.Subject.Name, b.Subject.Name),
		cmp.Compare(a.ID, b.ID), strings.Compare(a.Message, b.Message))
}

func (s *shard) addFault(members []Finding, baseline map[uint64]bool) {
	lead := &members[0]
	lead.Members = members
	if baseline[lead.FaultID] {
		s.known++
	}
	s.faults[lead.rank] = append(s.faults[lead.rank], lead)
	for i := range members {
		member := &members[i]
		member.New = baseline != nil && !member.Old && !baseline[member.FaultID]
		// Some producers report one rule several times with different messages.
		if i > 0 && member.ID == members[i-1].ID {
			member.ID += uint64(i)
		}
		s.raw[member.rank] = append(s.raw[member.rank], member)
		s.tallies[member.Check] = s.tallies[member.Check].plus(TallyOf(member.Result))
	}
}
