package views

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

// mostDetailed bounds the objects of one outcome in a detail, which is laid out again every second.
const mostDetailed = 100

// runLines lists a run's objects with their reasons, for a narrow screen. Those that stay for the next day are only counted.
func runLines(run *kube.CleanupRun) (lines []Line) {
	for _, outcome := range outcomes {
		lines = append(lines, outcomeLines(run, outcome)...)
	}
	reasons := slices.SortedFunc(maps.Keys(run.KeptFor), func(a, b string) int {
		return cmp.Or(run.KeptFor[b]-run.KeptFor[a], cmp.Compare(a, b))
	})
	for _, reason := range reasons[:min(len(reasons), mostDetailed)] {
		lines = append(lines, fact("kept", muted(words.Count(run.KeptFor[reason], "object")+": "+reason)))
	}
	return lines
}

func outcomeLines(run *kube.CleanupRun, outcome Span) (lines []Line) {
	label, count := Span{Text: padLabel(outcome.Text), Role: outcome.Role}, 0
	if outcome.Text == string(kube.CleanupKeeps) {
		label = Span{Text: padLabel("later"), Role: theme.Warn}
	}
	for _, verdict := range run.Verdicts {
		if string(verdict.Outcome) != outcome.Text {
			continue
		}
		if count++; count > mostDetailed {
			continue
		}
		reason := verdict.Reason
		if verdict.Outcome == kube.CleanupKeeps {
			reason = "the next run keeps it, but it is old enough by " + words.Stamp(verdict.Later)
		}
		lines = append(lines,
			Line{label, {verdict.Object().String(), theme.Strong}},
			Line{plain(padLabel("")), muted(words.Join("; ", reason, verdict.Consequences()))})
	}
	if count > mostDetailed {
		more := fmt.Sprintf("%d more. To list them all: kytop cleanup preview %s", count-mostDetailed, run.Cleaner.Key())
		lines = append(lines, Line{label, plain(more)})
	}
	return lines
}
