package views

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/report"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

// Remedy is what to change in one workload, for a ticket.
type Remedy struct {
	Workload string
	Steps    []RemedyStep
}

// RemedyStep is for one rule. Command may be empty.
type RemedyStep struct {
	Rule, Message string
	Facts         []string
	Command       string
}

// mostRemedies bounds the objects that are read for one ticket.
const mostRemedies = 200

// Diagnoser points to a function that reads the objects of some violations. A pointer keeps Input comparable.
type Diagnoser *func([]*report.Finding) []kube.Diagnosis

func (s *Sheet) addRemedies(diagnose func([]*report.Finding) []kube.Diagnosis) {
	seen := map[uint64]bool{}
	faults := slices.DeleteFunc(slices.Clone(s.kept.violations.rows), func(f finding) bool {
		repeats := seen[f.FaultID]
		seen[f.FaultID] = true
		return repeats || f.Old || unmutated(f)
	})
	if len(faults) > mostRemedies {
		s.Notes = append(s.Notes, Text(theme.Muted, "To see what to change, narrow this to at most "+words.Count(mostRemedies, "violation")+", such as one owner's."))
		return
	}
	slices.SortStableFunc(faults, func(a, b finding) int {
		return cmp.Or(cmp.Compare(a.Workload.Key(), b.Workload.Key()), cmp.Compare(a.Workload.Kind, b.Workload.Kind))
	})
	for i, found := range diagnose(faults) {
		if name := faults[i].Workload.String(); i == 0 || name != faults[i-1].Workload.String() {
			s.Remedies = append(s.Remedies, Remedy{Workload: name})
		}
		last := &s.Remedies[len(s.Remedies)-1]
		last.Steps = append(last.Steps, remedyStep(faults[i], found))
	}
}

func remedyStep(f finding, found kube.Diagnosis) RemedyStep {
	step := RemedyStep{Rule: words.Join(" / ", f.Policy, f.Authored), Message: strings.TrimPrefix(f.Message, "validation error: "), Command: found.Command}
	for _, line := range findingLines(found) {
		step.Facts = append(step.Facts, line.String())
	}
	if found.Command != "" {
		step.Facts = append(step.Facts, passesWith(found))
	}
	step.Facts = append(step.Facts, found.Notes...)
	return step
}
