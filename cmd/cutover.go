package cmd

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kytop/kytop/cmd/internal/printer"
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/views"
)

func (a *app) compareCommand() *cobra.Command {
	l := &listing{format: "table"}
	command := &cobra.Command{
		Use: "compare [KIND/]NAME", Short: "Compare the reports of an old policy and its shadow, object by object", Args: cobra.ExactArgs(1),
		Long:    "List the objects that only one of them fails. It exits 2 if there are any, and 3 until both scans are whole.",
		Example: examples("kytop policy compare require-owner", "kytop policy compare require-owner -o json"),
		RunE: func(command *cobra.Command, args []string) error {
			return a.once(command.Context(), kube.Options{Feeds: kube.CutoverFeeds}, func(session *kube.Session, snapshot *kube.Snapshot) error {
				old, err := snapshot.FindOldPolicy(args[0], snapshot.Cluster.Home)
				if err != nil {
					return err
				}
				in := views.Input{Snapshot: session.WithObjects(command.Context(), old), Now: session.Now(), Printed: true}
				comparison := in.Compare(old, in.Now)
				if len(comparison.Successors) == 0 {
					return fmt.Errorf("%s has no shadow to compare with: first run kytop policy convert %s --shadow", old, old.Key())
				}
				if err := command.Context().Err(); err != nil {
					return err
				}
				return cmp.Or(a.print(views.Comparison(in, old.Ref, comparison), in, l), findingsUnless(comparison.Differ == 0))
			})
		},
	}
	choiceFlag(command, &l.format, "output", "o", "the format", printer.Formats()...)
	return command
}

func (a *app) cutoverCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "cutover [KIND/]NAME", Short: "Let an old policy's shadow take over, and then remove the old one", Args: cobra.ExactArgs(1),
		Long: "Give the new policies the old one's mode and failure policy, wait until Kyverno applies them, and only then remove the old one.\n" +
			"It needs --force unless their reports agree, every rule has a successor and every exception is carried over.",
		Example: examples("kytop policy cutover require-owner --dry-run"),
	}
	w := &writing{
		feeds: kube.CutoverFeeds, insistsOnForce: true,
		plan: func(ctx context.Context, session *kube.Session, snapshot *kube.Snapshot, args []string) (*plan.Plan, error) {
			old, err := snapshot.FindOldPolicy(args[0], snapshot.Cluster.Home)
			if err != nil {
				return nil, err
			}
			return session.PlanCutover(ctx, old)
		},
	}
	command.Flags().BoolVar(&w.force, "force", false, "accept the risks that the plan names")
	return a.writeCommand(command, w)
}
