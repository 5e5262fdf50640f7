package tui

import (
	"fmt"
	"strings"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/unstable"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

// mostBannerLines is how far an alarm may push the cards down.
const mostBannerLines = 3

// banner is the top of the overview, and holds the most urgent fact there is. Only an alarm takes more than one line.
func (m *model) banner() []views.Line {
	health, warnings := m.status.health, m.status.warnings
	alarm := func(role theme.Role, text string) []views.Line {
		lines := views.Wrap([]views.Line{views.Text(role, " ! ").Then(role, text)}, m.width)
		if most := min(mostBannerLines, m.height/8); len(lines) > most {
			lines = append(lines[:most-1], lines[most-1].Then(role, " "+strings.TrimSpace(lines[most].String())))
		}
		return lines
	}
	switch role := views.VerdictRole(health); {
	case m.snapshot.Offline != "":
		return alarm(theme.Bad, "Not live, so writes are off: "+m.snapshot.Offline)
	case m.snapshot.Loading(kube.Verdict|kube.Proof) && !health.Doubted && role != theme.Bad:
		return []views.Line{views.Text(theme.Muted, " Reading the cluster…")}
	case role == theme.Bad, health.Verdict == kube.Unknown:
		return alarm(role, health.Reason)
	case len(m.status.refused) > 0:
		return []views.Line{refusedLine(m.status.refused, m.session.Now(), m.width-m.checkupCount().Width())}
	case len(warnings) > 0:
		return []views.Line{views.Text(theme.Warn, " ! "+strings.Join(warnings, "; "))}
	}
	return []views.Line{views.Text(theme.Muted, " "+health.Reason)}
}

// refusedLine says as much as there is room for.
func refusedLine(refused []unstable.Refused, now time.Time, room int) (line views.Line) {
	first := refused[0]
	lead, role := " ! Refused "+words.Span(now.Sub(first.At))+" ago: ", theme.Warn
	if first.Stuck {
		lead, role = " ! Being refused: ", theme.Bad
	}
	var more string
	if len(refused) > 1 {
		more = fmt.Sprintf(", and %d more", len(refused)-1)
	}
	by := " by " + first.Policy.Key()
	for _, text := range []string{
		first.Workload.String() + ", " + words.Count(first.Times, "time") + by + more + ". See :denials.",
		first.Workload.Key() + by + more,
		first.Workload.Key() + more,
	} {
		if line = views.Text(role, lead+text); line.Width() <= room {
			break
		}
	}
	return line
}

// checkupCount stands in for the doctor's card where that has no room.
func (m *model) checkupCount() views.Line {
	count := views.CheckupLine(m.status.checkup)
	if count == nil || m.page.shown == len(m.page.sheets) {
		return nil
	}
	return append(views.Text(theme.Muted, "  Doctor: "), count...).Then(theme.Plain, " ")
}

func (m *model) drawBanner(banner []views.Line) (drawn []string) {
	count := m.checkupCount()
	for i, line := range banner {
		// An alarm's own words matter more than the count.
		if isCalm := line[0].Role == theme.Muted; i == len(banner)-1 && (isCalm || line.Width()+count.Width() <= m.width) {
			return append(drawn, line.Draw(m.theme, m.width-count.Width())+count.Draw(m.theme, count.Width()))
		}
		drawn = append(drawn, line.Draw(m.theme, m.width))
	}
	return drawn
}
