package tui

import (
	"fmt"
	"slices"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/doctor"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

// checkupEvery is how long the overview keeps its count. The checks go over every policy and TTL.
const checkupEvery = 10 * time.Second

// checkup is the overview's count of the doctor's findings.
type checkup struct {
	at                 time.Time
	critical, warnings int
	// partial means that some check could not see everything.
	partial bool
}

func (c checkup) after(snapshot *kube.Snapshot, now time.Time) checkup {
	if now.Sub(c.at) < checkupEvery || snapshot.Loading(doctor.GlanceFeeds()) {
		return c
	}
	findings, problems := doctor.Examine(snapshot, now)
	next := checkup{at: now, partial: slices.ContainsFunc(problems, func(problem kube.Problem) bool { return problem.State != "loading" })}
	for _, finding := range findings {
		switch slices.Index(doctor.Severities(), finding.Severity) {
		case 0:
			next.critical++
		case 1:
			next.warnings++
		}
	}
	return next
}

// line is empty until there is a count.
func (c checkup) line() views.Line {
	if c.at.IsZero() {
		return nil
	}
	line := views.Text(theme.Muted, "  Doctor: ")
	if c.partial {
		line = line.Then(theme.Muted, "at least ")
	}
	if c.critical > 0 {
		line = line.Then(theme.Bad, fmt.Sprintf("%d critical, ", c.critical))
	}
	role := theme.Muted
	if c.warnings > 0 {
		role = theme.Warn
	}
	return line.Then(role, words.Count(c.warnings, "warning")+" ")
}
