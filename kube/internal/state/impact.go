package state

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
	"github.com/kytop/kytop/kube/words"
)

// ImpactFeeds are what an impact is worked out from.
const ImpactFeeds = Reports | Owners | Exclusions | Policies | Controllers

// Impact is what Enforce would refuse.
type Impact struct {
	// Unknown is why it cannot be told, or empty. Refused then holds only what is known so far.
	Unknown string
	// Refused has one finding for each workload, by namespace.
	Refused []*report.Finding
	// Undeletable need not violate the policy: a rule can fail on a DELETE alone.
	Undeletable []Undeletable
	LeftOut     LeftOut
	// ByKytop is why reports were not enough, if kytop has therefore judged the objects itself.
	ByKytop string
	// Rules has the coverage of each rule that would enforce.
	Rules   []Coverage
	effects map[*report.Finding]Refusal
}

// Coverage is whether reports show all that one rule would refuse.
type Coverage struct {
	// Rule is empty for a policies.kyverno.io kind.
	Rule string
	// Unknown is why they may not, or empty.
	Unknown string
}

// Refusal is what Enforce does to a workload that violates the policy already.
type Refusal string

// The refusals, worst first. A workload gets the first that fits.
const (
	RefusesPods       Refusal = "pods"
	RefusesUpdates    Refusal = "updates"
	RefusesRecreation Refusal = "recreation"
)

var refusals = []Refusal{RefusesPods, RefusesUpdates, RefusesRecreation}

// Meaning is the refusal as the end of a sentence about a workload.
func (r Refusal) Meaning() string {
	return map[Refusal]string{
		RefusesPods:       "will be unable to create Pods",
		RefusesUpdates:    "cannot be changed, except to comply",
		RefusesRecreation: "will be refused only if made anew",
	}[r]
}

// EffectOn is what happens to the workload of one of the refused findings.
func (i Impact) EffectOn(finding *report.Finding) Refusal { return i.effects[finding] }

// LeftOut counts what fails the policy and would not be refused.
type LeftOut struct {
	OldRevisions int `json:"oldRevisions"`
	Excluded     int `json:"excluded"`
	StayAudit    int `json:"stayAudit"`
	Excepted     int `json:"excepted"`
}

func (l LeftOut) String() string {
	var parts []string
	add := func(count int, noun, rest string) {
		if count > 0 {
			parts = append(parts, words.Count(count, noun)+rest)
		}
	}
	add(l.OldRevisions, "old revision", "")
	add(l.Excluded, "workload", " that admission skips or filters")
	add(l.StayAudit, "workload", " staying in Audit")
	add(l.Excepted, "excepted workload", "")
	return strings.Join(parts, ", ")
}

// Headline is the impact in a sentence or two. It never says 0 for unknown.
func (i Impact) Headline() string {
	return words.Join(" ", i.ofWrites(), describeUndeletable(i.Undeletable))
}

func (i Impact) ofWrites() string {
	switch {
	case i.Unknown != "" && len(i.Refused) > 0:
		// There is no count, as the Pods of one workload count apart while their owners are unknown.
		return "Impact unknown: " + i.Unknown + ". At least those listed will be affected."
	case i.Unknown != "":
		return "Impact unknown: " + i.Unknown + "."
	case len(i.Refused) == 0 && len(i.Undeletable) > 0:
		return "No existing workload fails the policy."
	case len(i.Refused) == 0:
		return "No existing workload would be refused."
	}
	counts := map[Refusal]int{}
	for _, effect := range i.effects {
		counts[effect]++
	}
	var sentences []string
	for _, effect := range refusals {
		if counts[effect] > 0 {
			sentences = append(sentences, words.Count(counts[effect], "workload")+" "+effect.Meaning()+".")
		}
	}
	return strings.Join(sentences, " ")
}

// Impact previews a switch to Enforce, whatever the user's namespace or filter.
func (s *Snapshot) Impact(p *policy.Policy, change Switch, now time.Time) (Impact, error) {
	change.To = policy.Enforce
	_, after, err := TrySwitch(s, p, change)
	if err != nil {
		return Impact{}, err
	}
	return ImpactOf(s, after, change, now), nil
}

func ImpactOf(s *Snapshot, after *policy.Policy, change Switch, now time.Time) Impact {
	blindSpot := s.blindSpot(after, now)
	impact := Impact{effects: map[*report.Finding]Refusal{}}
	fates := map[ObjectKey]ruling{}
	oldRevisions := map[ObjectKey]bool{}
	for _, rule := range after.Rules {
		if !rule.Judges() || change.Rule != "" && rule.Name != change.Rule {
			continue
		}
		trial := s.newTrial(after, rule, change.In, now)
		for _, object := range trial.old {
			oldRevisions[object] = true
		}
		rulings := map[ObjectKey]ruling{}
		for workload, findings := range trial.faults {
			rulings[workload] = trial.judge(findings)
		}
		coverage := Coverage{Rule: rule.Name, Unknown: cmp.Or(blindSpot, trial.gap())}
		if evaluation := s.basis.Inventory.evaluationOf(rule); evaluation != nil && coverage.Unknown != "" {
			impact.ByKytop = cmp.Or(impact.ByKytop, coverage.Unknown)
			coverage, rulings = evaluation.inPlaceOf(coverage, rulings, evaluation.rulings(s, after, rule, change.In))
		}
		for workload, fate := range rulings {
			if before, seen := fates[workload]; !seen || fate.outcome < before.outcome {
				fates[workload] = fate
			}
		}
		impact.Rules = append(impact.Rules, coverage)
		impact.Unknown = cmp.Or(impact.Unknown, coverage.reason(len(after.Rules) > 1 && coverage.Unknown != blindSpot))
	}
	impact.LeftOut.OldRevisions = len(oldRevisions)
	for _, fate := range fates {
		impact.count(fate)
	}
	slices.SortFunc(impact.Refused, func(a, b *report.Finding) int {
		return cmp.Or(
			cmp.Compare(a.Workload.Namespace, b.Workload.Namespace),
			cmp.Compare(a.Workload.Name, b.Workload.Name),
			cmp.Compare(a.Workload.Kind, b.Workload.Kind))
	})
	impact.Undeletable = s.undeletable(after, change, impact.Refused, now)
	return impact
}

func (c Coverage) reason(nameRule bool) string {
	if nameRule && c.Unknown != "" {
		return "rule " + c.Rule + ": " + c.Unknown
	}
	return c.Unknown
}

func (i *Impact) count(fate ruling) {
	switch fate.outcome {
	case podsRefused, updatesRefused, recreationRefused:
		i.Refused = append(i.Refused, fate.finding)
		i.effects[fate.finding] = refusals[fate.outcome]
	case staysAudited:
		i.LeftOut.StayAudit++
	case excepted:
		i.LeftOut.Excepted++
	case notJudged:
		i.LeftOut.Excluded++
	}
}

// blindSpot says why reports may not show everything that any rule of a policy would refuse.
func (s *Snapshot) blindSpot(p *policy.Policy, now time.Time) string {
	if problems := s.Problems(ImpactFeeds|Exceptions, ""); len(problems) > 0 {
		return problems[0].String()
	}
	if reason := s.whyUnscanned(p); reason != "" {
		return "the policy is not scanned (" + reason + ")"
	}
	if stopped := s.ReportingStopped(now); stopped != "" {
		return stopped
	}
	switch newest := s.Tally(p).Newest; {
	case newest != 0 && newest < s.Staleness(now).Before:
		return "this policy's results are frozen: the newest is " + words.Span(now.Sub(time.Unix(newest, 0))) + " old"
	case !s.reportsOutcome("fail"):
		return "the reports controller's --allowedResults leaves failures out"
	}
	return s.unloaded(p)
}

func (s *Snapshot) reportsOutcome(outcome string) bool {
	return strings.Contains(s.Install.Controller(admission.Reports).Flag("allowedResults", outcome), outcome)
}
