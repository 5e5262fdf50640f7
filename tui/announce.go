package tui

import (
	"cmp"
	"fmt"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

// news is what has been announced so far, and what is to be announced now.
type news struct {
	verdict string
	// soon holds the UIDs of the objects about to expire.
	soon map[string]bool
	// denial is the time of the latest one. It is unset until they have all been read.
	denial *time.Time
	notice kube.Notice
	latest announcement
}

// announcement is one piece of news.
type announcement struct {
	views.Span
	// expiring is the object whose countdown ends the text, if one does. More is how many others expire soon too.
	expiring *ttl.Object
	more     int
	until    time.Time
}

// lineAt is nil once the news is old.
func (a announcement) lineAt(now time.Time) views.Line {
	text := a.Text
	if a.expiring != nil {
		text = a.expiring.String() + " expires in " + words.Span(a.expiring.Deadline.Sub(now))
	}
	if a.more > 0 {
		text += fmt.Sprintf(", and %d more soon", a.more)
	}
	if !now.Before(a.until) {
		return nil
	}
	return views.Text(a.Role, " ● "+text)
}

// after compares a snapshot with what is known. Of several things at once, the one that comes last here is said.
func (n news) after(snapshot *kube.Snapshot, health kube.Health, now time.Time) news {
	next := n
	next.latest, next.soon = announcement{}, map[string]bool{}
	until := now.Add(10 * time.Second)
	say := func(role theme.Role, text string) {
		next.latest = announcement{Span: views.Span{Text: text, Role: role}, until: until}
	}
	var expiring []*ttl.Object
	for _, object := range snapshot.TTLs {
		if object.Deadline.Sub(now) >= views.Soon {
			break
		}
		if object.State(now) == ttl.Active {
			next.soon[object.UID] = true
			if !n.soon[object.UID] {
				expiring = append(expiring, object)
			}
		}
	}
	if len(expiring) > 0 {
		say(theme.Warn, "")
		next.latest.expiring, next.latest.more = expiring[0], len(expiring)-1
	}
	if !snapshot.Loading(kube.Denials) {
		next.denial = cmp.Or(n.denial, &time.Time{})
		if len(snapshot.Denials) > 0 && snapshot.Denials[0].At.After(*next.denial) {
			denial := snapshot.Denials[0]
			next.denial = &denial.At
			if n.denial != nil {
				say(theme.Info, denial.Policy.Key()+" denied "+denial.Workload.String())
			}
		}
	}
	if count := len(snapshot.Notices); count > 0 && snapshot.Notices[count-1] != n.notice {
		next.notice = snapshot.Notices[count-1]
		if say(theme.Bad, next.notice.Text); next.notice.Recovery {
			next.latest.Role = theme.Good
		}
	}
	if !snapshot.Loading(kube.Verdict | kube.Proof) {
		next.verdict = health.Verdict
		if n.verdict != "" && n.verdict != next.verdict {
			say(views.VerdictRole(health), "verdict: "+n.verdict+" → "+next.verdict)
		}
	}
	return next
}

func (m *model) setStatus(next status) tea.Cmd {
	m.status = next
	// The TTL may have been extended, or have run out.
	if expiring := m.announcement.expiring; expiring != nil && !next.news.soon[expiring.UID] {
		m.announcement = announcement{}
	}
	if next.news.latest.until.IsZero() {
		return nil
	}
	m.announcement = next.news.latest
	if m.options.Bell && m.announcement.Role != theme.Good {
		return tea.Raw("\a")
	}
	return nil
}
