package tui

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"k8s.io/client-go/rest"

	"github.com/kytop/kytop/demo"
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/fleet"
	"github.com/kytop/kytop/views"
)

// driver runs the model on the demo, on a fake clock, so that every frame is the same on every run.
type driver struct {
	*model
	messages chan tea.Msg
	bells    int
}

func demoOptions(scenario string) Options {
	return Options{
		Presets: []string{"1h", "4h", "1d", "7d"}, Contexts: []string{"demo"},
		Export: func(*views.Pane, views.Input, string) (string, error) { return "", errors.New("no files in this test") },
		Save:   func(string, string) (string, error) { return "", errors.New("no files in this test") },
		Connect: func(ctx context.Context, _ string) (*kube.Session, error) {
			return connectTo(ctx, scenario, kube.Options{Context: "demo"})
		},
		FleetContexts: []string{"prod-eu", "prod-ap", "dev", "edge"},
		Fleet:         func(contexts []string) *fleet.Fleet { return fleet.New(contexts, connectTo) },
	}
}

func connectTo(ctx context.Context, scenario string, options kube.Options) (*kube.Session, error) {
	cluster, err := demo.New(scenario)
	if err != nil {
		return nil, err
	}
	options.Config = &rest.Config{Host: "https://demo.invalid", Transport: cluster}
	options.Home, options.Alongside = "default", cluster.Run
	return kube.Connect(ctx, options)
}

func drive(t *testing.T, options Options, steps func(t *testing.T, d *driver)) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)))
		m, err := newModel(t.Context(), options)
		if err != nil {
			t.Fatal(err)
		}
		d := &driver{model: m, messages: make(chan tea.Msg, 1<<16)}
		defer func() {
			// The bubble fails if any goroutine outlives this, which is the check that a connection leaves none.
			m.disconnect()
			time.Sleep(time.Minute)
		}()
		d.run(m.Init())
		d.deliver(tea.WindowSizeMsg{Width: 80, Height: 24})
		d.pass(2500 * time.Millisecond)
		steps(t, d)
	})
}

func (d *driver) run(command tea.Cmd) {
	if command != nil {
		go func() { d.messages <- command() }()
	}
}

func (d *driver) deliver(message tea.Msg) {
	for {
		switch message := message.(type) {
		case tea.BatchMsg:
			for _, command := range message {
				d.run(command)
			}
		case tea.RawMsg:
			d.bells++
		default:
			_, command := d.Update(message)
			d.run(command)
		}
		if synctest.Wait(); len(d.messages) == 0 {
			return
		}
		message = <-d.messages
	}
}

func (d *driver) pass(length time.Duration) {
	for end := time.Now().Add(length); time.Now().Before(end); d.deliver(nil) {
		time.Sleep(50 * time.Millisecond)
	}
}

var namedKeys = map[string]tea.Key{
	"enter":     {Code: tea.KeyEnter},
	"esc":       {Code: tea.KeyEscape},
	"tab":       {Code: tea.KeyTab},
	"space":     {Code: tea.KeySpace, Text: " "},
	"up":        {Code: tea.KeyUp},
	"down":      {Code: tea.KeyDown},
	"left":      {Code: tea.KeyLeft},
	"right":     {Code: tea.KeyRight},
	"pgdown":    {Code: tea.KeyPgDown},
	"backspace": {Code: tea.KeyBackspace},
	"ctrl+d":    {Code: 'd', Mod: tea.ModCtrl},
	"ctrl+s":    {Code: 's', Mod: tea.ModCtrl},
}

// keys presses named keys and types other words.
func (d *driver) keys(words string) {
	for word := range strings.FieldsSeq(words) {
		d.View()
		if key, named := namedKeys[word]; named {
			d.deliver(tea.KeyPressMsg(key))
			continue
		}
		for _, letter := range word {
			d.deliver(tea.KeyPressMsg{Code: letter, Text: string(letter)})
		}
	}
}

func (d *driver) screen() string { return ansi.Strip(d.theme.Finish(strings.Join(d.frame(), "\n"))) }

func (d *driver) expect(t *testing.T, text string) {
	t.Helper()
	if !strings.Contains(d.screen(), text) {
		t.Fatalf("want %q on the screen:\n%s", text, d.screen())
	}
}
