package cmd

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kytop/kytop/demo"
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/fleet"
	"github.com/kytop/kytop/views"
)

const demoFleet = "fleet"

func (a *app) allowContexts(command *cobra.Command) {
	command.Flags().StringArrayVar(&a.patterns, "contexts", nil, "several contexts, as names or patterns between commas: 'prod-*,staging'")
	completeFlag(command, "contexts", func(*cobra.Command) []string { return a.contexts() })
}

func (a *app) wantsFleet() bool { return len(a.patterns) > 0 || a.demo == demoFleet }

// namedContexts lists those that the flag names or, without it, the config.
func (a *app) namedContexts() ([]string, error) {
	settings, err := a.settings()
	if err != nil {
		return nil, err
	}
	if len(a.patterns) > 0 && a.kubectl.nameOneCluster() {
		return nil, errors.New("--context, --cluster, --user, --server and --token are about one cluster, so they do not go with --contexts")
	}
	patterns := a.patterns
	switch {
	case len(patterns) > 0:
	case a.demo == demoFleet:
		return demo.Fleet(), nil
	case a.demo == "" && len(settings.FleetContexts) > 0:
		patterns = settings.FleetContexts
	default:
		return fleet.Select(nil, nil)
	}
	if _, err := a.kubectl.loader().RawConfig(); err != nil && a.demo == "" {
		return nil, &kube.ConnectError{Cause: fmt.Errorf("cannot read the kubeconfig: %w", err)}
	}
	return fleet.Select(a.contexts(), patterns)
}

func (a *app) fleetOf(contexts []string) *fleet.Fleet { return fleet.New(contexts, a.connect) }

// listFleet reads the named contexts, and prints what a function makes of their rows.
func (a *app) listFleet(ctx context.Context, l *listing, read func(*fleet.Fleet), build func(views.Input) *views.Sheet) error {
	contexts, err := a.namedContexts()
	if err != nil {
		return err
	}
	clusters := a.fleetOf(contexts)
	if read(clusters); ctx.Err() != nil {
		return ctx.Err()
	}
	in := views.Input{Snapshot: &kube.Snapshot{}, Query: l.query, Fleet: new(clusters.Rows()), Printed: true}
	return a.print(build(in), in, l)
}

func (a *app) fleetCommand() *cobra.Command {
	pane, l := views.Find("fleet"), &listing{}
	command := &cobra.Command{
		Use: pane.Name, Short: "Print " + pane.Help, Args: cobra.NoArgs,
		Example: examples("kytop get fleet --contexts 'prod-*'", "kytop get fleet --contexts 'prod-*,staging' --by policy -o json"),
		RunE: func(command *cobra.Command, _ []string) error {
			return a.listFleet(command.Context(), l, func(clusters *fleet.Fleet) { clusters.Read(command.Context()) }, pane.Build)
		},
	}
	a.allowContexts(command)
	choiceFlag(command, &l.query.By, "by", "", "what to list", append([]string{"context"}, pane.Groupings...)...)
	l.addFlags(command)
	return command
}

func (a *app) examineFleet(ctx context.Context, l *listing) error {
	if l.query.Uninstalled {
		return errors.New("--uninstalled is about one cluster, so it does not go with --contexts")
	}
	options := kube.Options{Measuring: kube.Measuring{Window: l.window}}
	if l.probe {
		options.Probing = kube.ProbeAlways
	}
	return a.listFleet(ctx, l, func(clusters *fleet.Fleet) { clusters.Examine(ctx, options) }, views.FleetDoctor)
}
