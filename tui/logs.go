package tui

import (
	"context"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

const logLinesKept, logLineLength = 2000, 4000

// logs follows a pod's log. Lines gather in a buffer and are shown a few times a second, however fast they come.
type logs struct {
	*pager
	pod      *admission.Pod
	previous bool
	ctx      context.Context
	cancel   context.CancelFunc
	mutex    sync.Mutex
	fresh    []views.Line
}

var logsKey = binding{
	name: "logs",
	keys: []string{"l"},
	hint: "logs", hintPanes: []string{"health", "webhooks"},
	panes: []string{"overview", "health", "webhooks", "policies", "violations", "cleanup"},
	help:  "follow the log of a Kyverno pod; p then shows the previous container's",
	unfit: func(m *model, row views.Target) string {
		if m.podFor(row) == nil {
			return "there is no Kyverno pod here"
		}
		return ""
	},
	run: func(m *model, row views.Target) tea.Cmd { return m.openLogs(m.podFor(row), false) },
}

// podFor is the row's pod, or one of the controller that is behind the row.
func (m *model) podFor(row views.Target) *admission.Pod {
	component := admission.Admission
	switch {
	case row.Pod != nil:
		return row.Pod
	case m.page.pane.Name == "health":
		return nil
	case row.TTL != nil:
		component = admission.Cleanup
	case row.Finding != nil:
		component = admission.Reports
	}
	controller := m.snapshot.Install.Controller(component)
	if controller == nil {
		return nil
	}
	if pods := m.snapshot.Install.PodsOf(controller); len(pods) > 0 {
		return pods[0]
	}
	return nil
}

func (m *model) openLogs(pod *admission.Pod, previous bool) tea.Cmd {
	l := &logs{pager: newPager("Log of "+pod.Name, nil), pod: pod, previous: previous}
	if previous {
		l.title += ", previous container"
	}
	l.ctx, l.cancel = context.WithCancel(m.ctx)
	m.open(l)
	session := m.session
	return tea.Batch(l.flush(m), func() tea.Msg {
		err := session.FollowLogs(l.ctx, pod, previous, func(text string) {
			// Kyverno colours its own log.
			l.add(views.Text(theme.Plain, ansi.Strip(text[:min(len(text), logLineLength)])))
		})
		if err != nil {
			l.add(views.Text(theme.Warn, "Cannot read the log: "+err.Error()))
		} else {
			l.add(views.Text(theme.Muted, "End of the log."))
		}
		return nil
	})
}

func (l *logs) add(line views.Line) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.fresh = append(l.fresh[max(0, len(l.fresh)-logLinesKept):], line)
}

func (l *logs) flush(m *model) tea.Cmd {
	l.mutex.Lock()
	fresh := l.fresh
	l.fresh = nil
	l.mutex.Unlock()
	if len(fresh) > 0 {
		lines := append(l.source, fresh...)
		lines = lines[max(0, len(lines)-logLinesKept):]
		if l.below() == 0 {
			l.seek = len(lines) - 1
		}
		l.set(lines)
	}
	if l.ctx.Err() != nil {
		return nil
	}
	return m.later(func() step {
		time.Sleep(200 * time.Millisecond)
		return l.flush
	})
}

func (l *logs) stop() { l.cancel() }

func (l *logs) press(m *model, key tea.KeyPressMsg) tea.Cmd {
	command, handled := l.handle(m, l, key)
	if !handled && key.String() == "p" {
		m.close(l)
		return m.openLogs(l.pod, !l.previous)
	}
	return command
}

func (l *logs) hints(m *model) []hint {
	other := "previous container"
	if l.previous {
		other = "current container"
	}
	return append(l.pager.hints(m), hint{"p", other})
}
