package tui

import (
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/doctor"
	"github.com/kytop/kytop/kube/unstable"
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
	news     news
	checkup  doctor.Glance
	refused  []unstable.Refused
}

// headlined are the feeds that "live" vouches for. Metrics and the doctor's sources speak in their own panes.
const headlined = kube.Verdict | kube.Proof | kube.Pods | kube.Exclusions | kube.Reports | kube.Owners | kube.TTLs

func statusOf(in views.Input, open *views.Pane, before status) status {
	snapshot, now := in.Snapshot, in.Now
	next := status{health: snapshot.Health(now), warnings: snapshot.Warnings(now), confined: snapshot.Confined()}
	next.news = before.news.after(snapshot, next.health, now)
	// The doctor's worst findings come and go with the verdict, so they must not wait for the next count.
	if before.news.verdict == "" || before.news.verdict == next.news.verdict {
		next.checkup = before.checkup
	}
	if len(open.Cards) > 0 {
		next.checkup = next.checkup.After(snapshot, now)
		next.refused = unstable.RefusedNow(snapshot, in.Namespace, now)
	}
	switch age, stale := snapshot.StaleFor(headlined); {
	case stale:
		next.link = views.Span{Text: "stale " + words.Span(age), Role: theme.Bad}
	case snapshot.Offline != "":
		next.link = views.Span{Text: "offline", Role: theme.Bad}
	case snapshot.Loading(headlined | open.Needs):
		next.link = views.Span{Text: "loading", Role: theme.Warn}
	case snapshot.Polled(kube.Verdict | kube.Reports):
		next.link = views.Span{Text: "polling", Role: theme.Info}
	default:
		next.link = views.Span{Text: "live", Role: theme.Good}
	}
	return next
}
