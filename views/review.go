package views

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

// Review shows a plan before it is confirmed. A risk comes first, and what could surprise comes before any long list.
func Review(review *kube.Review, cluster kube.Cluster) []Line {
	lines := []Line{{muted("Context  "), {cluster.Context, theme.Strong}, muted("  " + cluster.Server)}}
	if cluster.As != "" {
		lines = append(lines, Line{muted("As       "), {cluster.As, theme.Strong}})
	}
	targets, notes, rest := targetLines(review), noteLines(review), slices.Concat(serverWarnings(review), skippedLines(review))
	const short = 9
	sections := [][]Line{targets, notes, rest}
	if len(targets) > short || len(review.Risks) > 0 {
		sections = [][]Line{notes, targets, rest}
	}
	for _, section := range sections {
		if len(section) > 0 {
			lines = slices.Concat(lines, []Line{{}}, section)
		}
	}
	return lines
}

// targetLines names each step. A patch shows its diff, and a lone create its manifest.
func targetLines(review *kube.Review) []Line {
	var lines []Line
	for i, outcome := range review.Rehearsal {
		lines = append(lines, Line{{outcome.Step.Object.String() + "  ", theme.Strong}, plain(outcome.Step.Summary)})
		if i < len(review.Steps) && !outcome.Step.Met && (review.Steps[i].Verb == plan.Patch || len(review.Steps) == 1) {
			lines = append(lines, diffLines(review.Steps[i])...)
		}
	}
	return lines
}

func noteLines(review *kube.Review) []Line {
	var lines []Line
	for _, outcome := range review.Rehearsal {
		if outcome.Status != plan.Done {
			lines = append(lines, Line{bad("✗ "), bad(fmt.Sprintf("Dry run, %s: %s", outcome.Step.Object, outcome.Detail))})
		}
	}
	for _, risk := range review.Risks {
		lines = append(lines, Line{bad("! "), bad(risk)})
	}
	for _, note := range review.Notes {
		lines = append(lines, noteLine(note))
	}
	for _, skip := range review.Skipped {
		if skip.Failed {
			lines = append(lines, Line{bad("✗ "), bad(skip.Object.String() + ": " + skip.Reason)})
		}
	}
	return lines
}

func noteLine(note plan.Note) Line {
	if note.Warning {
		return Line{warn("! "), warn(note.Text)}
	}
	return Line{muted("· "), plain(note.Text)}
}

// serverWarnings come late, since most are notices of deprecation that say nothing about this change.
func serverWarnings(review *kube.Review) []Line {
	var lines []Line
	var seen []string
	for _, outcome := range review.Rehearsal {
		for _, warning := range outcome.Warnings {
			if !slices.Contains(seen, warning) {
				seen = append(seen, warning)
				lines = append(lines, Line{warn("! "), warn("The server warns: " + warning)})
			}
		}
	}
	return lines
}

func skippedLines(review *kube.Review) []Line {
	var lines []Line
	for _, skip := range review.Skipped {
		if !skip.Failed {
			lines = append(lines, Line{muted("Left alone  "), muted(skip.Object.String() + ": " + skip.Reason)})
		}
	}
	return lines
}

func diffLines(step plan.Step) []Line {
	roles := map[byte]theme.Role{'+': theme.Good, '-': theme.Bad, ' ': theme.Muted}
	var lines []Line
	for _, text := range step.Diff() {
		body := strings.TrimLeft(text[1:], " ")
		lines = append(lines, Line{{text[:len(text)-len(body)], roles[text[0]]}, {body, roles[text[0]]}})
	}
	return lines
}

// Outcome is the server's answer to one step.
func Outcome(outcome plan.Outcome) Line {
	step := outcome.Step
	text := step.Object.String() + " " +
		map[plan.Verb]string{plan.Create: "created", plan.Patch: "changed", plan.Delete: "deleted"}[step.Verb]
	switch {
	case outcome.Status == plan.Needless:
		text = step.Object.String() + " left alone"
	case outcome.Status != plan.Done:
		text = step.Object.String() + ": " + string(outcome.Status)
	case step.Verb == plan.Patch:
		text += ": " + step.Summary
	}
	text = words.Join(": ", text, outcome.Detail)
	if !outcome.OK() {
		return Line{bad("✗ "), bad(text)}
	}
	return Line{good("✓ "), plain(text)}
}

// Outcomes lists every answer, failures first, with the warnings that the dry run had not shown.
func Outcomes(review *kube.Review, outcomes []plan.Outcome) (lines []Line, failed int) {
	var done []Line
	for _, remark := range review.Remarks {
		lines = append(lines, noteLine(remark))
	}
	for i, outcome := range outcomes {
		if outcome.OK() {
			done = append(done, Outcome(outcome))
		} else {
			lines, failed = append(lines, Outcome(outcome)), failed+1
		}
		for _, warning := range outcome.Warnings {
			if !slices.Contains(review.Rehearsal[i].Warnings, warning) {
				lines = append(lines, Line{warn("! "), warn(warning)})
			}
		}
	}
	if len(outcomes) > 1 {
		lines = slices.Insert(lines, 0, Text(theme.Strong, fmt.Sprintf("%d of %s done", len(done), words.Count(len(outcomes), "change"))))
	}
	return append(lines, done...), failed
}
