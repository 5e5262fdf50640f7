package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

// status is what the header says. It is worked out with the sheets, not while drawing.
type status struct {
	health   kube.Health
	warnings []string
	link     views.Span
	confined string
	// notice is the latest word of a reverted change.
	notice kube.Notice
}

// headlined are the feeds that "live" vouches for. Metrics and the doctor's sources speak in their own panes.
const headlined = kube.Verdict | kube.Pods | kube.Exclusions | kube.Reports | kube.TTLs

func statusOf(snapshot *kube.Snapshot, before status, now time.Time) status {
	next := status{health: snapshot.Health(now), warnings: snapshot.Warnings(now), confined: snapshot.Confined()}
	if count := len(snapshot.Notices); count > 0 {
		next.notice = snapshot.Notices[count-1]
	}
	switch age, stale := snapshot.StaleFor(headlined); {
	case stale:
		next.link = views.Span{Text: "stale " + words.Span(age), Role: theme.Bad}
	case snapshot.Offline != "":
		next.link = views.Span{Text: "offline", Role: theme.Bad}
	case snapshot.Loading(headlined):
		next.link = views.Span{Text: "loading", Role: theme.Warn}
	case snapshot.Polled(kube.Verdict | kube.Reports):
		next.link = views.Span{Text: "polling", Role: theme.Info}
	default:
		next.link = views.Span{Text: "live", Role: theme.Good}
	}
	return next
}

func (m *model) setStatus(next status) tea.Cmd {
	if next.notice != m.status.notice {
		m.say(theme.Bad, next.notice.Text)
	}
	m.status = next
	return nil
}
