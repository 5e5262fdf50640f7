package kube

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
	"github.com/kytop/kytop/kube/words"
)

// ImpactFeeds are what an impact is worked out from.
const ImpactFeeds = Reports | Owners | Exclusions | Policies | Controllers

// Impact is what Enforce would refuse.
type Impact struct {
	// Unknown is why reports cannot tell, or empty. Refused then holds only what is known so far.
	Unknown string
	// Refused has one finding for each workload, by namespace.
	Refused []*report.Finding
	LeftOut LeftOut
}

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

// Headline is the impact in one sentence. It never says 0 for unknown.
func (i Impact) Headline() string {
	switch {
	case i.Unknown != "" && len(i.Refused) > 0:
		// There is no count, as the Pods of one workload count apart while their owners are unknown.
		return "Impact unknown: " + i.Unknown + ". At least those listed will be unable to create Pods or be updated."
	case i.Unknown != "":
		return "Impact unknown: " + i.Unknown + "."
	case len(i.Refused) > 0:
		return words.Count(len(i.Refused), "workload") + " will be unable to create Pods or be updated."
	}
	return "No existing workload would be refused."
}

// Impact previews a switch to Enforce, whatever the user's namespace or filter.
func (s *Snapshot) Impact(p *policy.Policy, change Switch, now time.Time) (Impact, error) {
	change.To = policy.Enforce
	_, after, err := s.trySwitch(p, change)
	if err != nil {
		return Impact{}, err
	}
	return s.impact(after, change, now), nil
}

func (s *Snapshot) impact(after *policy.Policy, change Switch, now time.Time) Impact {
	type workloads map[[3]string]bool
	key := func(object *plan.Ref) [3]string { return [3]string{object.Namespace, object.Kind, object.Name} }
	concerns := func(f *report.Finding) bool {
		own := f.Source == after.Source() && f.Policy == after.Key() || after.Native && f.Policy == after.NativeName()
		return own && (change.Rule == "" || f.Authored == change.Rule) && (change.In == "" || f.Subject.Namespace == change.In)
	}
	var impact Impact
	refused, old, excluded, audited, excepted := workloads{}, workloads{}, workloads{}, workloads{}, workloads{}
	for _, f := range s.Reports.Raw() {
		if !concerns(f) {
			continue
		}
		rule, exists := after.Rule(f.Authored)
		place := s.Place(f.Subject.Namespace)
		mode := after.RuleModeIn(rule, place)
		if !exists {
			mode = after.ModeIn(place)
		}
		switch {
		case f.Old:
			old[key(f.Subject)] = true
		case s.Unjudged(after, *f.Subject), !after.Admission:
			excluded[key(f.Workload)] = true
		case mode == policy.Audit:
			audited[key(f.Workload)] = true
		case mode != policy.None && !refused[key(f.Workload)]:
			refused[key(f.Workload)], impact.Refused = true, append(impact.Refused, f)
		}
	}
	for _, f := range s.Reports.Excepted() {
		if concerns(&f) && !f.Old {
			excepted[key(f.Workload)] = true
		}
	}
	apart := func(set workloads) int {
		maps.DeleteFunc(set, func(workload [3]string, _ bool) bool { return refused[workload] })
		return len(set)
	}
	impact.LeftOut = LeftOut{len(old), apart(excluded), apart(audited), apart(excepted)}
	impact.Unknown = s.blindSpot(after, len(excepted) > 0, now)
	slices.SortFunc(impact.Refused, func(a, b *report.Finding) int {
		return cmp.Or(cmp.Compare(a.Workload.Namespace, b.Workload.Namespace), cmp.Compare(a.Workload.Name, b.Workload.Name), cmp.Compare(a.Workload.Kind, b.Workload.Kind))
	})
	return impact
}

// blindSpot says why reports may not show everything that a policy would refuse.
func (s *Snapshot) blindSpot(p *policy.Policy, anyExcepted bool, now time.Time) string {
	if problems := s.Problems(ImpactFeeds, ""); len(problems) > 0 {
		return problems[0].String()
	}
	if reason := s.whyUnscanned(p); reason != "" {
		return "the policy is not scanned (" + reason + ")"
	}
	tally := s.Tally(p)
	switch stopped := s.ReportingStopped(now); {
	case stopped != "":
		return stopped
	case tally.Results() == 0:
		return "reports have no results for this policy yet"
	case tally.Newest != 0 && tally.Newest < s.Staleness(now).Before:
		return "this policy's results are frozen: the newest is " + words.Span(now.Sub(time.Unix(tally.Newest, 0))) + " old"
	case !strings.Contains(s.Install.Controller(admission.Reports).Flag("allowedResults", "fail"), "fail"):
		return "the reports controller's --allowedResults leaves failures out"
	case anyExcepted && !s.Install.Controller(admission.Admission).ExceptionsOn():
		return "reports honour exceptions that admission ignores"
	}
	return ""
}

// explainImpact adds the preview to a plan, by namespace.
func explainImpact(p *plan.Plan, impact Impact) {
	if impact.Unknown != "" || len(impact.Refused) > 0 {
		p.Risk(impact.Headline())
	} else {
		p.Say("%s", impact.Headline())
	}
	for rest := impact.Refused; len(rest) > 0; {
		namespace := rest[0].Workload.Namespace
		var names []string
		for ; len(rest) > 0 && rest[0].Workload.Namespace == namespace; rest = rest[1:] {
			names = append(names, rest[0].Workload.Kind+" "+rest[0].Workload.Name)
		}
		p.Say("%s: %s", cmp.Or(namespace, "cluster-wide"), words.List(names, 40))
	}
	if apart := impact.LeftOut.String(); apart != "" {
		p.Say("Not counted: %s.", apart)
	}
}
