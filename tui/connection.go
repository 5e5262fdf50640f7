package tui

import (
	"context"
	"errors"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

// connection is everything that belongs to one cluster. Switching context replaces it whole.
type connection struct {
	// name is the context as it was asked for, which is empty for the starting one.
	name     string
	session  *kube.Session
	ctx      context.Context
	hangUp   context.CancelFunc
	snapshot *kube.Snapshot
	status   status
	// switched means that this is not the starting context, so failing to reach it need not end kytop.
	switched bool
	// visiting means that it was opened from the fleet.
	visiting  bool
	namespace string
	// headStart is until when the first pane may load ahead of the reports, which can keep the server busy for long.
	headStart time.Time
	// glancing means that the doctor's sources are being read for the overview.
	glancing bool
	// hasChanged means that a change has been applied over it.
	hasChanged bool

	page  *page
	pages map[*views.Pane]*page
	// trail holds the pages that esc returns to.
	trail    []*page
	overlays []overlay
	held     []tea.KeyPressMsg
}

func (m *model) dial(name string) (connection, error) {
	ctx, hangUp := context.WithCancel(m.root)
	session, err := m.options.Connect(ctx, name)
	if err != nil {
		hangUp()
		return connection{}, err
	}
	return connection{name: name, session: session, ctx: ctx, hangUp: hangUp, snapshot: session.Snapshot(), pages: map[*views.Pane]*page{}}, nil
}

func (m *model) start() tea.Cmd {
	if m.onFleet() {
		return m.followFleet()
	}
	ctx, send := m.ctx, m.send
	m.headStart = time.Now().Add(5 * time.Second)
	m.read()
	m.session.Start(func(run func() error) error { return lend(ctx, send, run) })
	return tea.Batch(m.follow(), m.rebuild())
}

// read tells the session what the open pane takes, beside what is always watched.
func (m *model) read() {
	own, rest := m.page.pane.Needs|m.page.pane.Uses, kube.Watched
	if time.Now().Before(m.headStart) && own&kube.Reports == 0 && m.snapshot.Loading(own) {
		rest &^= kube.Reports | kube.Owners
	} else {
		m.headStart = time.Time{}
	}
	// The overview counts the doctor's findings and measures traffic, once all else that it shows has loaded.
	if m.glancing = len(m.page.pane.Cards) > 0 && (m.glancing || !m.snapshot.Loading(headlined)); m.glancing {
		rest |= m.status.checkup.Feeds(m.session.Now()) | kube.Traffic
	}
	m.session.Read(own | rest)
	m.session.ReadLabels(slices.ContainsFunc(append(slices.Clip(m.trail), m.page), func(p *page) bool { return p.query.NeedsLabels() }))
}

func (m *model) disconnect() {
	m.hangUp()
	m.session.Close()
	m.reading.Wait()
}

// later runs work off the UI goroutine, and the step it returns on it, unless the cluster has been switched since.
func (m *model) later(work func() step) tea.Cmd {
	session := m.session
	return func() tea.Msg {
		next := work()
		return step(func(m *model) tea.Cmd {
			if m.session != session {
				return nil
			}
			return next(m)
		})
	}
}

// follow takes one snapshot at a time, so the rate of events never sets the rate of redraws.
func (m *model) follow() tea.Cmd {
	session := m.session
	return m.later(func() step {
		snapshot, err := session.Next()
		return func(m *model) tea.Cmd {
			_, unreachable := errors.AsType[*kube.ConnectError](err)
			switch {
			case err == nil:
				m.snapshot, m.unchanged = snapshot, true
				m.read()
				return tea.Batch(m.follow(), m.rebuild())
			case unreachable && m.switched:
				m.snapshot = m.snapshot.Ended(err)
				advice := "Press esc, then choose a context with :ctx."
				if m.visiting {
					advice = "Press esc twice to return to the fleet."
				}
				m.open(newPager("Not connected", []views.Line{views.Text(theme.Bad, err.Error()), {}, views.Text(theme.Plain, advice)}))
				return m.rebuild()
			case m.root.Err() == nil:
				m.err = err
			}
			return tea.Quit
		}
	})
}

func (m *model) switchContext(name string) tea.Cmd {
	next, err := m.dial(name)
	if err != nil {
		return m.notify(theme.Bad, err.Error())
	}
	pane := m.page.pane
	if m.onFleet() {
		pane = views.Panes()[0]
	}
	m.disconnect()
	m.connection = next
	m.switched = true
	m.announcement = announcement{}
	m.page = m.pageOf(pane)
	return m.start()
}
