package tui

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"k8s.io/client-go/rest"

	"github.com/kytop/kytop/demo"
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/views"
)

// noWrites fails the test on any request that would change the cluster.
type noWrites struct {
	http.RoundTripper
	t *testing.T
}

func (n noWrites) RoundTrip(request *http.Request) (*http.Response, error) {
	harmless := request.Method == http.MethodGet || request.URL.Query().Has("dryRun") || strings.HasSuffix(request.URL.Path, "reviews")
	if !harmless {
		n.t.Errorf("a write got out: %s %s", request.Method, request.URL)
	}
	return n.RoundTripper.RoundTrip(request)
}

func TestNoKeyWritesOrIsLeftWaitingWhenReadOnly(t *testing.T) {
	options := demoOptions("sandbox")
	options.Connect = func(ctx context.Context, _ string) (*kube.Session, error) {
		cluster, _ := demo.New("sandbox")
		config := &rest.Config{Host: "https://demo.invalid", Transport: noWrites{RoundTripper: cluster, t: t}}
		return kube.Connect(ctx, kube.Options{Config: config, ReadOnly: "--readonly"})
	}
	drive(t, options, func(t *testing.T, d *driver) {
		for _, pane := range views.Panes() {
			d.run(d.openPane(pane))
			d.pass(time.Second)
			for _, b := range d.model.keys {
				if !b.appliesTo(pane) || b.name == quitAction {
					continue
				}
				d.run(d.openPane(pane))
				d.deliver(nil)
				d.run(d.dispatch(b.keys[0]))
				d.deliver(nil)
				for _, key := range []tea.Key{namedKeys["enter"], {Code: 'y', Text: "y"}, namedKeys["esc"], namedKeys["esc"]} {
					d.deliver(tea.KeyPressMsg(key))
				}
				if len(d.held) > 0 || d.top() != nil {
					t.Fatalf("after %s in %s, keys wait or a dialog stays open:\n%s", b.name, pane.Name, d.screen())
				}
			}
		}
	})
}
