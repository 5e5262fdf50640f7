// Package tui is the dashboard: its model, key bindings and dialogs.
package tui

import (
	"context"
	"errors"
	"io"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/fleet"
	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

// Options is what the dashboard is handed.
type Options struct {
	// Connect opens a kube context, or the starting one for an empty name.
	Connect  func(ctx context.Context, name string) (*kube.Session, error)
	Contexts []string
	// Fleet prepares to read several contexts. FleetContexts are those that the user has named for it, if any.
	Fleet         func(contexts []string) *fleet.Fleet
	FleetContexts []string
	// Export writes a pane to a new file and Save writes text. Both return the file's name.
	Export func(pane *views.Pane, in views.Input, format string) (string, error)
	Save   func(name, text string) (string, error)

	Pane      *views.Pane
	Namespace string
	Theme     theme.Options
	// Keys replaces the keys of actions, by their names.
	Keys    map[string][]string
	Presets []string
	// OwnerLabel, if set, is one more way to group violations.
	OwnerLabel string
	Bell       bool
	In         io.Reader
	Out        io.Writer
}

// Run shows the dashboard until the user quits or the context ends.
func Run(ctx context.Context, options Options) error {
	m, err := newModel(ctx, options)
	if err != nil {
		return err
	}
	defer m.disconnect()
	// A first prompt for credentials is best asked before the screen is taken.
	if err := m.session.Authenticate(); err != nil {
		return &kube.ConnectError{Cause: err}
	}
	// The caller turns signals into the end of the context, so they work while a plugin has the terminal too.
	program := tea.NewProgram(m, tea.WithInput(options.In), tea.WithOutput(options.Out), tea.WithFPS(120), tea.WithoutSignalHandler())
	m.send = program.Send
	defer context.AfterFunc(ctx, program.Quit)()
	_, err = program.Run()
	return errors.Join(err, m.err, m.applying.interrupt())
}

// lend gives the terminal to a credential plugin, and waits until the dashboard has it back.
func lend(ctx context.Context, send func(tea.Msg), run func() error) error {
	done := make(chan error, 1)
	send(step(func(*model) tea.Cmd {
		return tea.Exec(borrower(run), func(err error) tea.Msg {
			done <- err
			return nil
		})
	}))
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// borrower has its own streams already.
type borrower func() error

func (b borrower) Run() error        { return b() }
func (borrower) SetStdin(io.Reader)  {}
func (borrower) SetStdout(io.Writer) {}
func (borrower) SetStderr(io.Writer) {}
