package tui

import (
	"cmp"
	"context"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

type model struct {
	options       Options
	root          context.Context
	send          func(tea.Msg)
	keys          []binding
	theme         *theme.Theme
	width, height int
	err           error
	// notice answers a key and goes with the next one. announcement is news, and stays its time.
	notice       notice
	announcement announcement
	// view is the last one drawn. unchanged means that the message just handled only started work, so it still stands.
	view      tea.View
	unchanged bool
	// clicks is where things were last drawn.
	clicks []clickable
	// pageRows is how far a page key moves.
	pageRows int
	// applying is the change in progress, or nil.
	applying *application
	// fleet is nil until that view has been opened. reading counts what reads it.
	fleet   *fleetView
	reading sync.WaitGroup
	connection
}

// step is the one message of kytop's own: work that must happen on the UI goroutine.
type step func(*model) tea.Cmd

func newModel(ctx context.Context, options Options) (*model, error) {
	keys, err := remap(options.Keys)
	if err != nil {
		return nil, err
	}
	m := &model{options: options, root: ctx, keys: keys, theme: theme.New(options.Theme, true)}
	if options.Pane == fleetPane && options.Fleet != nil {
		m.fleet = &fleetView{clusters: options.Fleet(options.FleetContexts), page: newPage(fleetPane, views.Query{})}
		m.enterFleet()
		return m, nil
	}
	if m.connection, err = m.dial(""); err != nil {
		return nil, err
	}
	m.namespace = options.Namespace
	m.page = m.pageOf(cmp.Or(options.Pane, views.Panes()[0]))
	return m, nil
}

func (m *model) Init() tea.Cmd {
	return tea.Batch(tea.RequestBackgroundColor, m.start(), m.tick())
}

// tick falls just after each second of the server's clock, so that countdowns step evenly.
func (m *model) tick() tea.Cmd {
	now := m.session.Now()
	return tea.Tick(now.Truncate(time.Second).Add(time.Second+10*time.Millisecond).Sub(now), func(time.Time) tea.Msg {
		return step(func(m *model) tea.Cmd {
			m.unchanged = true
			return tea.Batch(m.tick(), m.rebuild())
		})
	})
}

func (m *model) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	m.unchanged = false
	switch message := message.(type) {
	case step:
		return m, message(m)
	case tea.KeyPressMsg:
		return m, m.press(message)
	case tea.PasteMsg:
		if typing, ok := m.top().(typist); ok {
			return m, typing.enter(m, message)
		}
	case tea.MouseClickMsg:
		return m, m.click(message.Mouse())
	case tea.MouseWheelMsg:
		return m, m.wheel(message.Mouse())
	case tea.WindowSizeMsg:
		m.width, m.height = message.Width, message.Height
	case tea.BackgroundColorMsg:
		m.theme = theme.New(m.options.Theme, message.IsDark())
	}
	return m, nil
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	switch key.String() {
	case "ctrl+c":
		return tea.Quit
	case "ctrl+z":
		return tea.Suspend
	}
	// A key typed ahead must act on the rows that the user is about to see, so it waits for them.
	if _, filtering := m.top().(*filterBar); len(m.held) > 0 || m.page.outdated(m.scope()) && !filtering {
		m.held = append(m.held, key)
		return nil
	}
	m.notice = notice{}
	if top := m.top(); top != nil {
		return top.press(m, key)
	}
	return m.dispatch(key.String())
}

func (m *model) releaseHeld() tea.Cmd {
	held := m.held
	m.held = nil
	var commands []tea.Cmd
	for _, key := range held {
		commands = append(commands, m.press(key))
	}
	return tea.Batch(commands...)
}

// notice is a passing message in the footer.
type notice struct {
	line  views.Line
	until time.Time
}

func (m *model) notify(role theme.Role, text string) tea.Cmd { return m.show(views.Text(role, text)) }

func (m *model) show(line views.Line) tea.Cmd {
	m.notice = notice{line: line, until: time.Now().Add(8 * time.Second)}
	return nil
}
