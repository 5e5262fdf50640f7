package cmd

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/doctor"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/views"
)

func (a *app) doctorCommand() *cobra.Command {
	l := &listing{severities: doctor.Severities()}
	command := a.listCommand(views.Find("doctor"), l)
	command.Short = "Find lockouts, cleanup that never runs, and upgrades that would fail"
	command.Example = examples("kytop doctor", "kytop doctor --fail-on critical -o json", "kytop doctor --uninstalled",
		"kytop doctor --contexts 'prod-*' --filter severity:critical")
	command.Flags().BoolVar(&l.query.Uninstalled, "uninstalled", false, "verify that Kyverno is removed, and print the steps that remain")
	one := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		if a.wantsFleet() {
			return a.examineFleet(command.Context(), l)
		}
		return one(command, args)
	}
	a.allowContexts(command)
	l.allowProbe(command)
	l.allowWindow(command, 0, "judge traffic by measuring for this long, and not by the counts since each process started")
	l.addFlags(command)
	return command
}

func (a *app) webhooksCommand() *cobra.Command {
	var outage bool
	command := &cobra.Command{
		Use: "prune", Short: "Remove the webhook configurations that are proven orphaned", Args: cobra.NoArgs,
		Example: examples("kytop webhooks prune --dry-run", "kytop webhooks prune --outage"),
	}
	w := &writing{
		plan: func(ctx context.Context, session *kube.Session, _ *kube.Snapshot, _ []string) (*plan.Plan, error) {
			return session.PlanPrune(ctx, outage)
		},
		after: func(ctx context.Context, session *kube.Session, outcomes []plan.Outcome) error {
			if back := session.Recreated(ctx, outcomes); len(back) > 0 {
				return fmt.Errorf("recreated at once: %s. A Kyverno controller or a GitOps tool still writes it", words.List(back, 10))
			}
			return nil
		},
	}
	command.Flags().
		BoolVar(&outage, "outage", false, "remove the two resource configurations instead, to unlock the cluster while Kyverno is down")
	w.allowForce(command)
	return group("webhooks", "Mend Kyverno's webhook configurations", a.writeCommand(command, w))
}
