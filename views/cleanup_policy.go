package views

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

// scheduled is a cleanup policy, as a row.
type scheduled struct{ cleaner *ttl.Cleaner }

func cleaners(in Input) []deletion {
	var rows []deletion
	for _, cleaner := range in.Cleaners {
		if in.Namespace == "" || cleaner.Namespace == "" || cleaner.Namespace == in.Namespace {
			rows = append(rows, scheduled{cleaner})
		}
	}
	return rows
}

func (s scheduled) ref() *plan.Ref        { return &s.cleaner.Ref }
func (s scheduled) value() string         { return s.cleaner.Schedule }
func (s scheduled) state(in Input) string { return s.cleaner.Run(in.Now).State }
func (s scheduled) target() Target        { return Target{Object: s.cleaner.Ref, Cleaner: s.cleaner} }

func (s scheduled) due(Input) time.Time {
	if s.cleaner.Paused {
		return time.Time{}
	}
	return s.cleaner.Due
}

func (s scheduled) spent(in Input) float64 {
	start := cmp.Or(s.cleaner.LastRun, s.cleaner.Created)
	return in.Now.Sub(start).Seconds() / max(s.cleaner.Due.Sub(start).Seconds(), 1)
}

func (s scheduled) fate(in Input) kube.Fate {
	fate := in.CleanerFate(s.cleaner, in.Now)
	fate.Reason = words.Join("; ", fate.Reason, "deletes "+words.List(s.cleaner.Matches(), 3))
	return fate
}

func (s scheduled) outcome(in Input) Span {
	fate, run := s.fate(in), in.NextRun(s.cleaner)
	span := briefFate(fate)
	var count string
	switch {
	case s.cleaner.Paused:
		return span
	case run == nil:
		count = "counting…"
	case run.Unread() != "":
		count = "not counted"
	default:
		part := run.In(in.Namespace).Count
		count = words.Count(part.Deleted, "object")
		if part.Unknown > 0 {
			count = fmt.Sprintf("%d to %s", part.Deleted, words.Count(part.Deleted+part.Unknown, "object"))
		}
		if part.Deleted+part.Unknown > 0 && fate.WillDelete == kube.Yes {
			span.Role = theme.Warn
		}
	}
	if span.Text == kube.Yes {
		return Span{Text: count, Role: span.Role}
	}
	return Span{Text: span.Text + ", " + count, Role: span.Role}
}

func (s scheduled) left(in Input) Span {
	switch state := s.state(in); {
	case state == ttl.RunConstant:
		return bad("every second")
	case state != ttl.RunScheduled:
		return warn(state)
	case in.Now.After(s.cleaner.Due):
		return plain("running")
	}
	return plain(countdown(s.cleaner.Due.Sub(in.Now)))
}

func (s scheduled) item(in Input) *deletionItem {
	fate := s.fate(in)
	return &deletionItem{
		Type:       "policy",
		identity:   identify(s.cleaner.Ref),
		Value:      s.cleaner.Schedule,
		State:      s.state(in),
		WillDelete: fate.WillDelete,
		Reason:     fate.Reason,
		Schedule:   s.cleaner.Schedule,
		Matches:    list(s.cleaner.Matches()),
		Candidates: in.Candidates(s.cleaner),
		LastRun:    stamp(s.cleaner.LastRun),
		NextRun:    stamp(s.cleaner.Due),
	}
}

func (s scheduled) detail(in Input) []Line {
	fate := in.CleanerFate(s.cleaner, in.Now)
	last, next := "never", s.left(in).Text
	if !s.cleaner.LastRun.IsZero() {
		last = words.Stamp(s.cleaner.LastRun)
	}
	if !s.cleaner.Due.IsZero() {
		next += ", due " + words.Stamp(s.cleaner.Due)
	}
	mode := warn("DELETES: cleanup has no Audit mode")
	if s.cleaner.Paused {
		mode, next = plain("paused: its first condition is false, so its runs delete nothing"), ""
	}
	lines := facts(
		fact("Policy", Span{s.cleaner.String(), theme.Strong}),
		fact("Mode", mode),
		fact("Matches", plain(strings.Join(s.cleaner.Matches(), ", "))),
		fact("Schedule", plain(s.cleaner.Schedule+" (UTC)")),
		fact("Last run", plain(last)),
		fact("Next run", Span{next, s.left(in).Role}),
		fact("Will delete", fateSpan(fate, words.Join(": ", fate.WillDelete, fate.Reason))),
		fact("Managed by", plain(s.cleaner.Manager)),
	)
	for _, trap := range in.Traps(s.cleaner) {
		lines = append(lines, fact("Trap", warn("It "+trap.Message+".")))
	}
	run := in.NextRun(s.cleaner)
	switch {
	case s.cleaner.Paused:
		return lines
	case run == nil:
		return append(lines, Line{}, Text(theme.Muted, "Reading its objects…"))
	}
	run = run.In(in.Namespace)
	summary := words.Join(" in ", "The next run", in.Namespace) + " " + run.Summary() + "."
	lines = append(lines, Line{}, Line{{summary, theme.Accent}, muted(" Read " + words.Span(in.Now.Sub(run.ReadAt)) + " ago.")})
	return append(lines, runLines(run)...)
}
