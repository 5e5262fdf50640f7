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
	latest views.Span
}

// after compares a snapshot with what is known. Of several things at once, the one that comes last here is said.
func (n news) after(snapshot *kube.Snapshot, health kube.Health, now time.Time) news {
	next := n
	next.latest, next.soon = views.Span{}, map[string]bool{}
	var expiring []string
	for _, object := range snapshot.TTLs {
		left := object.Deadline.Sub(now)
		if left >= views.Soon {
			break
		}
		if object.State(now) == ttl.Active {
			next.soon[object.UID] = true
			if !n.soon[object.UID] {
				expiring = append(expiring, fmt.Sprintf("%s expires in %s", object, words.Span(left)))
			}
		}
	}
	if len(expiring) > 0 {
		next.latest = views.Span{Text: words.List(expiring, 1), Role: theme.Warn}
	}
	if !snapshot.Loading(kube.Denials) {
		next.denial = cmp.Or(n.denial, &time.Time{})
		if len(snapshot.Denials) > 0 && snapshot.Denials[0].At.After(*next.denial) {
			denial := snapshot.Denials[0]
			next.denial = &denial.At
			if n.denial != nil {
				next.latest = views.Span{Text: denial.Policy.Key() + " denied " + denial.Workload.String(), Role: theme.Info}
			}
		}
	}
	if count := len(snapshot.Notices); count > 0 && snapshot.Notices[count-1] != n.notice {
		next.notice = snapshot.Notices[count-1]
		next.latest = views.Span{Text: next.notice.Text, Role: theme.Bad}
	}
	if !snapshot.Loading(kube.Verdict | kube.Proof) {
		next.verdict = health.Verdict
		if n.verdict != "" && n.verdict != next.verdict {
			next.latest = views.Span{Text: "verdict: " + n.verdict + " → " + next.verdict, Role: views.VerdictRole(health)}
		}
	}
	return next
}

func (m *model) setStatus(next status) tea.Cmd {
	m.status = next
	if next.news.latest.Text == "" {
		return nil
	}
	m.announcement = notice{
		line:  views.Text(next.news.latest.Role, " ● "+next.news.latest.Text+" "),
		until: time.Now().Add(10 * time.Second),
	}
	if m.options.Bell {
		return tea.Raw("\a")
	}
	return nil
}
