package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/tui"
	"github.com/kytop/kytop/views"
)

func (a *app) dashboardCommand() *cobra.Command {
	var pane string
	command := &cobra.Command{
		Use:   "kytop",
		Short: "A terminal dashboard for people who operate Kyverno",
		Long: "kytop shows whether admission is healthy and fast, what violates policy, why a request was refused,\n" +
			"what is about to be deleted and what stands in the way of an upgrade, on one cluster or on many.\n" +
			"It needs only a kubeconfig, and takes all of kubectl's connection flags.",
		Example: examples("kytop --demo", "kytop --context prod --readonly", "kytop --pane cleanup -n sandbox-7", "kytop --contexts 'prod-*'"),
		RunE:    func(command *cobra.Command, _ []string) error { return a.dashboard(command.Context(), pane) },
	}
	command.Flags().StringVar(&pane, "pane", "overview", "the pane to open on")
	command.Flags().BoolVar(&a.ascii, "ascii", false, "draw with ASCII characters only")
	command.Flags().BoolVar(&a.bell, "bell", false, "ring the terminal's bell with each announcement")
	choiceFlag(command, &a.theme, "theme", "", "the colours", theme.Names()...)
	a.allowContexts(command)
	completeFlag(command, "pane", func(*cobra.Command) []string { return paneNames() })
	return command
}

func isTerminal(stream *os.File) bool { return term.IsTerminal(int(stream.Fd())) }

func paneNames() []string {
	var names []string
	for _, pane := range views.Panes() {
		names = append(names, pane.Name)
	}
	return names
}

func (a *app) dashboard(ctx context.Context, paneName string) error {
	paceDashboard()
	pane := views.Find(paneName)
	if pane == nil {
		return fmt.Errorf("there is no pane %q: choose %s", paneName, strings.Join(paneNames(), ", "))
	}
	if a.wantsFleet() {
		pane = views.Find("fleet")
	}
	// Contexts that only the config names are no reason to stop a dashboard on one cluster.
	contexts, err := a.namedContexts()
	if err != nil && pane.Name == "fleet" {
		return err
	}
	if !isTerminal(a.stdin) || !isTerminal(a.stdout) {
		if pane.Name == "fleet" {
			return errors.New("the dashboard needs a terminal: in a script, use kytop get fleet")
		}
		// A missing cluster is the more useful thing to hear of.
		return a.once(ctx, kube.Options{}, func(*kube.Session, *kube.Snapshot) error {
			return errors.New("the dashboard needs a terminal: in a script, use kytop get")
		})
	}
	settings, err := a.settings()
	if err != nil {
		return err
	}
	if settings.Presets == nil {
		settings.Presets = []string{"1h", "4h", "1d", "7d"}
	}
	options := tui.Options{
		Connect: func(ctx context.Context, name string) (*kube.Session, error) {
			return a.connect(ctx, name, kube.Options{})
		},
		Fleet: a.fleetOf, FleetContexts: contexts,
		Contexts: a.contexts(), Export: export, Save: save,
		Pane: pane, Namespace: a.scope(),
		Theme: settings.Theme, Keys: settings.Keys, Presets: settings.Presets, Bell: settings.Bell, OwnerLabel: settings.OwnerLabel,
		In: a.stdin, Out: a.stdout,
	}
	if os.Getenv("NO_COLOR") != "" {
		options.Theme.Name = "none"
	}
	options.Theme.Name = cmp.Or(a.theme, options.Theme.Name)
	options.Theme.ASCII = a.ascii || options.Theme.ASCII
	options.Bell = a.bell || options.Bell
	// The dashboard has the terminal to give back, and may be applying a plan.
	if err := a.ending.insist(); err != nil {
		return err
	}
	return tui.Run(ctx, options)
}
