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

// Review shows a plan before it is confirmed. What could surprise comes before any long list.
func Review(review *kube.Review, cluster kube.Cluster) []Line {
	lines := []Line{{muted("Context  "), {cluster.Context, theme.Strong}, muted("  " + cluster.Server)}}
	if cluster.As != "" {
		lines = append(lines, Line{muted("As       "), {cluster.As, theme.Strong}})
	}
	var targets, notes []Line
	for _, outcome := range review.Rehearsal {
		step := outcome.Step
		targets = append(targets, Line{{step.Object.String() + "  ", theme.Strong}, plain(step.Summary)})
		if outcome.Status != plan.Done {
			notes = append(notes, Line{bad("✗ "), bad(fmt.Sprintf("Dry run, %s: %s", step.Object, outcome.Detail))})
		}
		for _, warning := range outcome.Warnings {
			if line := (Line{warn("! "), warn("The server warns: " + warning)}); !slices.ContainsFunc(notes, func(l Line) bool { return slices.Equal(l, line) }) {
				notes = append(notes, line)
			}
		}
	}
	for i := len(review.Steps) - 1; i >= 0; i-- {
		if step := review.Steps[i]; step.Verb == plan.Patch || len(review.Steps) == 1 {
			targets = slices.Insert(targets, i+1, diffLines(step)...)
		}
	}
	for _, risk := range review.Risks {
		notes = append(notes, Line{bad("! "), bad(risk)})
	}
	for _, note := range review.Notes {
		if note.Warning {
			notes = append(notes, Line{warn("! "), warn(note.Text)})
		} else {
			notes = append(notes, Line{muted("· "), plain(note.Text)})
		}
	}
	var skipped []Line
	for _, skip := range review.Skipped {
		if text := skip.Object.String() + ": " + skip.Reason; skip.Failed {
			notes = append(notes, Line{bad("✗ "), bad(text)})
		} else {
			skipped = append(skipped, Line{muted("Left alone  "), muted(text)})
		}
	}
	const short = 9
	sections := [][]Line{targets, notes, skipped}
	if len(targets) > short {
		sections = [][]Line{notes, targets, skipped}
	}
	for _, section := range sections {
		if len(section) > 0 {
			lines = slices.Concat(lines, []Line{{}}, section)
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
	text := step.Object.String() + " " + map[plan.Verb]string{plan.Create: "created", plan.Patch: "changed", plan.Delete: "deleted"}[step.Verb]
	switch {
	case outcome.Status != plan.Done:
		text = step.Object.String() + ": " + string(outcome.Status)
	case step.Verb == plan.Patch:
		text += ": " + step.Summary
	}
	if text = strings.TrimSuffix(text+": "+outcome.Detail, ": "); !outcome.OK() {
		return Line{bad("✗ "), bad(text)}
	}
	return Line{good("✓ "), plain(text)}
}

// Outcomes lists every answer, failures first, with the warnings that the dry run had not shown.
func Outcomes(review *kube.Review, outcomes []plan.Outcome) (lines []Line, failed int) {
	var done []Line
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
